-- CreateTable
CREATE TABLE "CheckedChanges" (
    "cluster" TEXT NOT NULL,
    "namespace" TEXT NOT NULL,
    "changes" JSONB NOT NULL,
    "until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "CheckedChanges_pkey" PRIMARY KEY ("cluster","namespace")
);
