/** For sorting. Unlike `localeCompare`, it is the same in every locale, and does not wait for a collator to load. */
export function compareText(one: string, other: string): number {
  return one < other ? -1 : Number(one > other);
}
