import { cached } from '../cached.ts';
import type { EventRecord } from '../kube/events.ts';
import { builtInKind, groupKindOf, kindOf, plainKind, qualified, refKey, sameRef } from '../kube/kinds.ts';
import { isKind, type KubeObject, type Node, type NodeWithPods, type ObjectRef, type Pod } from '../kube/objects.ts';

/** Stands for every namespace, and for kinds that have none. */
export const EVERYWHERE = '*';

function dropFrom<Key>(map: Map<string, Map<Key, unknown> | Set<Key>> | undefined, outer: string, inner: Key): void {
  const held = map?.get(outer);
  held?.delete(inner);
  if (held?.size === 0) map?.delete(outer);
}

/** Events about cluster-scoped objects live in `default`, and belong with their objects. */
export function namespaceOfEvent({ regarding }: EventRecord): string {
  return regarding?.namespace ?? '';
}

/**
 * Indexed objects and events, and the knowledge of which lists are whole. Where a method takes a `kind`, a custom kind's
 * bare name stands for every group that has it, and `groupKindOf` names one of them.
 */
export class Inventory {
  /** Group and kind, then namespace, then name. */
  readonly #objects = new Map<string, Map<string, Map<string, KubeObject>>>();
  readonly #groupKinds = new Map<string, Set<string>>();
  readonly #whole = new Map<string, Set<string>>();
  readonly #podsByNode = new Map<string, Set<Pod>>();
  readonly #podLists = new Map<string, readonly Pod[]>();
  readonly #nodes = new Map<string, NodeWithPods>();
  #nodeList: readonly NodeWithPods[] | undefined;
  readonly #eventsByNamespace = new Map<string, Map<string, EventRecord>>();
  readonly #eventsByObject = new Map<string, Map<string, EventRecord>>();

  /** Returns the object that this one replaces. */
  put(given: KubeObject): KubeObject | undefined {
    const object = qualified(given);
    const groupKind = groupKindOf(object);
    this.#register(groupKind);
    const { name, namespace = '' } = object.metadata;
    const namespaces = cached(this.#objects, groupKind, () => new Map<string, Map<string, KubeObject>>());
    const names = cached(namespaces, namespace, () => new Map<string, KubeObject>());
    const previous = names.get(name);
    names.set(name, object);
    this.#unbind(previous);
    if (isKind(object, 'Pod') && object.spec?.nodeName)
      cached(this.#podsByNode, object.spec.nodeName, () => new Set()).add(object);
    for (const each of [previous, object]) this.#forgetNodeOf(each);
    return previous;
  }

  remove(ref: ObjectRef): KubeObject | undefined {
    const previous = this.find(ref);
    if (previous) dropFrom(this.#objects.get(groupKindOf(previous)), ref.namespace ?? '', ref.name);
    this.#unbind(previous);
    this.#forgetNodeOf(previous);
    return previous;
  }

  #register(groupKind: string): void {
    if (this.#objects.has(groupKind)) return;
    const plain = plainKind(groupKind);
    const kind = kindOf({ kind: plain, apiVersion: `${groupKind.slice(plain.length + 1)}/` });
    cached(this.#groupKinds, kind, () => new Set()).add(groupKind);
    this.#objects.set(groupKind, new Map());
  }

  #groupKindsOf(kind: string): string[] {
    return [...(this.#groupKinds.get(kind) ?? [kind])];
  }

  #unbind(object: KubeObject | undefined): void {
    if (isKind(object, 'Pod') && object.spec?.nodeName) dropFrom(this.#podsByNode, object.spec.nodeName, object);
  }

  #forgetNodeOf(object: KubeObject | undefined): void {
    const name = isKind(object, 'Pod') ? object.spec?.nodeName : isKind(object, 'Node') && object.metadata.name;
    if (!name) return;
    // A node's status changes often, and leaves its pods as they were.
    if (isKind(object, 'Pod')) this.#podLists.delete(name);
    this.#nodes.delete(name);
    this.#nodeList = undefined;
  }

  find(ref: ObjectRef): KubeObject | undefined {
    const groupKind = groupKindOf(ref);
    // A pasted object may have come without its group.
    for (const each of groupKind.includes('.') ? [groupKind, kindOf(ref)] : this.#groupKindsOf(groupKind)) {
      const namespaces = this.#objects.get(each);
      // An owner reference does not say whether its kind has namespaces.
      const found = (namespaces?.get(ref.namespace ?? '') ?? namespaces?.get(''))?.get(ref.name);
      if (found) return found;
    }
    return undefined;
  }

  /** `namespace` is one name, `''` for cluster-scoped objects, or `EVERYWHERE`. */
  all(kind: string, namespace: string): KubeObject[] {
    const objects: KubeObject[] = [];
    for (const groupKind of this.#groupKindsOf(kind)) {
      const namespaces = this.#objects.get(groupKind);
      for (const names of namespace === EVERYWHERE ? (namespaces?.values() ?? []) : [namespaces?.get(namespace)])
        for (const object of names?.values() ?? []) objects.push(object);
    }
    return objects;
  }

  kindsIn(namespace: string): string[] {
    const hasObjects = (groupKind: string): boolean => {
      const namespaces = this.#objects.get(groupKind);
      return namespaces !== undefined && (namespace === EVERYWHERE ? namespaces.size > 0 : namespaces.has(namespace));
    };
    return [...this.#groupKinds].filter(([, groupKinds]) => [...groupKinds].some(hasObjects)).map(([kind]) => kind);
  }

  namespaces(): Set<string> {
    return new Set([...this.#objects.values()].flatMap((namespaces) => [...namespaces.keys()]));
  }

  /** The same array until one of the pods changes, so that what is worked out from it can be kept. */
  podsOn(nodeName: string): readonly Pod[] {
    const pods = this.#podsByNode.get(nodeName);
    return pods ? cached(this.#podLists, nodeName, () => [...pods]) : [];
  }

  /** The same array until a node or a bound pod changes, and then the same entries for the other nodes. */
  nodesWithPods(): readonly NodeWithPods[] {
    return (this.#nodeList ??= (this.all('Node', EVERYWHERE) as Node[]).map((node) =>
      cached(this.#nodes, node.metadata.name, () => ({ node, pods: this.podsOn(node.metadata.name) })),
    ));
  }

  markWhole(kind: string, namespace: string, whole: boolean = true): void {
    this.#register(kind);
    if (whole) cached(this.#whole, kind, () => new Set()).add(namespace);
    else this.#whole.get(kind)?.delete(namespace);
  }

  isWhole(kind: string, namespace: string | undefined): boolean {
    const byNamespace = namespace !== undefined && builtInKind(kind)?.namespaced !== false;
    return this.#groupKindsOf(kind).every((groupKind) => {
      const whole = this.#whole.get(groupKind);
      return whole !== undefined && (whole.has(EVERYWHERE) || (byNamespace && whole.has(namespace)));
    });
  }

  /** Returns how many events its object now has. */
  putEvent(event: EventRecord): number {
    cached(this.#eventsByNamespace, namespaceOfEvent(event), () => new Map()).set(event.id, event);
    if (!event.regarding) return 0;
    return cached(this.#eventsByObject, refKey(event.regarding), () => new Map()).set(event.id, event).size;
  }

  /** The version of this event that is held, if any. */
  findEvent(event: EventRecord): EventRecord | undefined {
    return this.#eventsByNamespace.get(namespaceOfEvent(event))?.get(event.id);
  }

  removeEvent(event: EventRecord): void {
    dropFrom(this.#eventsByNamespace, namespaceOfEvent(event), event.id);
    if (event.regarding) dropFrom(this.#eventsByObject, refKey(event.regarding), event.id);
  }

  eventsIn(namespace: string): EventRecord[] {
    if (namespace !== EVERYWHERE) return [...(this.#eventsByNamespace.get(namespace)?.values() ?? [])];
    return [...this.#eventsByNamespace.values()].flatMap((events) => [...events.values()]);
  }

  eventsAbout(ref: ObjectRef): EventRecord[] {
    const events = [...(this.#eventsByObject.get(refKey(ref))?.values() ?? [])];
    return ref.apiVersion ? events.filter(({ regarding }) => sameRef(regarding, ref)) : events;
  }
}
