import { cached, memoized } from '../../../model/cached.ts';
import type { Evidence } from '../../../model/diagnosis/evidence.ts';
import { builtInKind, refKey, refOf } from '../../../model/kube/kinds.ts';
import { isKind, type KubeObject, type ObjectOf, type Pod } from '../../../model/kube/objects.ts';
import { variantOf } from '../../analysis/placement/occupancy.ts';

const keyOf = memoized((object: KubeObject) => refKey(refOf(object)));

type Entries = Record<'added' | 'gone', KubeObject[]>;

/** How one list of the cluster has changed. */
interface Changes {
  added: KubeObject[];
  gone: Set<KubeObject>;
  /** Kept until the list changes again, because what is worked out from a list is kept by its identity. */
  merged?: readonly KubeObject[];
}

/** A cluster with objects written and pods ended. An entry costs the same however many there are before it. */
export class Ledger {
  /** The cluster before any entry. */
  readonly base: Evidence;
  #parent?: Ledger;
  readonly #written = new Map<string, KubeObject>();
  /** By kind, by kind and namespace, and for pods by node. */
  readonly #lists = new Map<string, Changes>();
  readonly #nodes = new Set<string>();
  readonly #namespaces = new Map<string, Entries>();

  constructor(base: Evidence, gone: readonly Pod[] = []) {
    this.base = base;
    for (const pod of gone) {
      for (const list of this.#listsWith(pod)) list.gone.add(pod);
      this.#own(pod.metadata.namespace).gone.push(pod);
    }
  }

  /** A pod that was ended comes back when it is added. */
  add(objects: readonly KubeObject[]): this {
    for (const object of objects) {
      this.#written.set(keyOf(object), object);
      this.#own(object.metadata.namespace).added.push(object);
      for (const list of this.#listsWith(object)) {
        list.added.push(object);
        list.merged = undefined;
      }
    }
    return this;
  }

  has(object: KubeObject): boolean {
    return this.#written.get(keyOf(object)) === object;
  }

  /** A ledger that goes on from this one, and leaves it as it is. */
  draft(): Ledger {
    const draft = new Ledger(this.base);
    draft.#parent = this;
    return draft;
  }

  /** In parts, each of which only grows. */
  entriesIn(namespace: string | undefined): Entries[] {
    return [...(this.#parent?.entriesIn(namespace) ?? []), this.#own(namespace)];
  }

  /** The cluster until the next entry. Lists that no entry touches keep their identity. */
  present(): Evidence {
    const base = this.#parent?.present() ?? this.base;
    if (this.#lists.size === 0) return base;
    return variantOf(base, this.#nodes, {
      ...base,
      get: <Kind extends string>(ref: Parameters<Evidence['get']>[0] & { kind: Kind }) =>
        (this.#written.get(refKey(ref)) as ObjectOf<Kind> | undefined) ?? base.get(ref),
      list: (kind, namespace) => {
        const everywhere = namespace === undefined || builtInKind(kind)?.namespaced === false;
        return this.#merged(everywhere ? kind : `${kind}/${namespace}`, base.list(kind, namespace));
      },
      podsOn: (node) => this.#merged(`@${node}`, base.podsOn(node)),
      nodesWithPods: undefined,
    });
  }

  #own(namespace: string = ''): Entries {
    return cached(this.#namespaces, namespace, () => ({ added: [], gone: [] }));
  }

  #listsWith(object: KubeObject): Changes[] {
    const node = isKind(object, 'Pod') && object.spec?.nodeName;
    if (node) this.#nodes.add(node);
    return [object.kind, `${object.kind}/${object.metadata.namespace ?? ''}`, ...(node ? [`@${node}`] : [])].map((id) =>
      cached(this.#lists, id, (): Changes => ({ added: [], gone: new Set() })),
    );
  }

  #merged<Item extends KubeObject>(id: string, live: readonly Item[] | undefined): readonly Item[] | undefined {
    const changes = this.#lists.get(id);
    if (!live || !changes) return live;
    if (!changes.merged) {
      const names = new Set(changes.added.map(({ metadata }) => metadata.name));
      const stays = (each: KubeObject): boolean =>
        !changes.gone.has(each) && !(names.has(each.metadata.name) && this.#written.has(keyOf(each)));
      changes.merged = [...live.filter(stays), ...changes.added];
    }
    return changes.merged as readonly Item[];
  }
}

/** The same cluster with these objects written. */
export function overlay(base: Evidence, written: readonly KubeObject[]): Evidence {
  return new Ledger(base).add(written).present();
}
