import type { ConfigMap, FieldPath, ObjectRef, PodSpec, Secret } from './objects.ts';
import { containersOf, type PlacedContainer } from './workloads.ts';

/** One place where a pod spec names a Secret or ConfigMap. Paths are relative to the pod spec. */
export interface ConfigUse {
  kind: 'Secret' | 'ConfigMap';
  name: string;
  path: FieldPath;
  optional: boolean;
  keys: { key: string; path: FieldPath }[];
  volume?: string;
  container?: string;
  variable?: string;
}

interface Source {
  optional?: boolean;
  items?: { key: string }[];
}

function volumeUses(spec: PodSpec): ConfigUse[] {
  // The kubelet sets up only the volumes that a container mounts.
  const mounted = new Set(
    containersOf(spec).flatMap(({ container }) => container.volumeMounts?.map((m) => m.name) ?? []),
  );
  return (spec.volumes ?? []).flatMap(({ name: volume, secret, configMap, projected }, index) => {
    const use = (
      kind: ConfigUse['kind'],
      at: FieldPath,
      field: string,
      name?: string,
      source?: Source,
    ): ConfigUse[] => {
      if (!name || !mounted.has(volume)) return [];
      const base = ['volumes', index, ...at];
      const keys = (source?.items ?? []).map(({ key }, item) => ({ key, path: [...base, 'items', item, 'key'] }));
      return [{ kind, name, path: [...base, field], optional: source?.optional ?? false, keys, volume }];
    };
    return [
      ...use('Secret', ['secret'], 'secretName', secret?.secretName, secret),
      ...use('ConfigMap', ['configMap'], 'name', configMap?.name, configMap),
      ...(projected?.sources ?? []).flatMap((source, at) => [
        ...use('Secret', ['projected', 'sources', at, 'secret'], 'name', source.secret?.name, source.secret),
        ...use(
          'ConfigMap',
          ['projected', 'sources', at, 'configMap'],
          'name',
          source.configMap?.name,
          source.configMap,
        ),
      ]),
    ];
  });
}

function environmentUses({ container, path }: PlacedContainer): ConfigUse[] {
  const use = (
    kind: ConfigUse['kind'],
    at: FieldPath,
    source: { name?: string; key?: string; optional?: boolean } | undefined,
    variable?: string,
  ): ConfigUse[] => {
    if (!source?.name) return [];
    const { name, key, optional = false } = source;
    const keys = key === undefined ? [] : [{ key, path: [...path, ...at, 'key'] }];
    return [{ kind, name, path: [...path, ...at, 'name'], optional, keys, container: container.name, variable }];
  };
  return [
    ...(container.envFrom ?? []).flatMap(({ secretRef, configMapRef }, index) => [
      ...use('Secret', ['envFrom', index, 'secretRef'], secretRef),
      ...use('ConfigMap', ['envFrom', index, 'configMapRef'], configMapRef),
    ]),
    ...(container.env ?? []).flatMap(({ name, valueFrom }, index) =>
      valueFrom
        ? [
            ...use('Secret', ['env', index, 'valueFrom', 'secretKeyRef'], valueFrom.secretKeyRef, name),
            ...use('ConfigMap', ['env', index, 'valueFrom', 'configMapKeyRef'], valueFrom.configMapKeyRef, name),
          ]
        : [],
    ),
  ];
}

export function configUses(spec: PodSpec | undefined): ConfigUse[] {
  return spec ? [...volumeUses(spec), ...containersOf(spec).flatMap(environmentUses)] : [];
}

/** The Secrets and ConfigMaps that a pod spec depends on, each once. */
export function configRefs(spec: PodSpec | undefined, namespace: string | undefined): ObjectRef[] {
  const refs = new Map(configUses(spec).map(({ kind, name }) => [`${kind}/${name}`, { kind, namespace, name }]));
  return [...refs.values()];
}

export function keysOfConfig(config: Secret | ConfigMap): string[] {
  return config.kind === 'Secret' ? config.keys : Object.keys(config.data ?? {});
}
