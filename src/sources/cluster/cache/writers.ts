import type { ObjectSanitizer } from '../sanitizer.ts';
import type { RawObject } from '../../../platform/kubernetes/list.ts';
import type { Inventory } from '../../../model/inventory/inventory.ts';
import type { EventRecord } from '../../../model/kube/events.ts';
import { qualified, refOf } from '../../../model/kube/kinds.ts';
import { isKind, type KubeObject } from '../../../model/kube/objects.ts';
import { isFinished, isReady } from '../../../model/kube/workloads.ts';
import { keepingLastEnds } from './last-ends.ts';
import type { WatchSink } from './reflector.ts';
import { keepingDataTime } from './secret-writes.ts';

/** Rules read the newest few. The cap bounds memory by the number of objects, whatever the number of events. */
const MOST_EVENTS_PER_OBJECT = 12;

export interface CacheListener {
  /** No `object` means that it was deleted, and no `previous` that it is new to us. */
  changed(object: KubeObject | undefined, previous: KubeObject | undefined): void;
  /** A repeat differs from the event that it replaces only in its count and time. */
  warned(event: EventRecord, isRepeat: boolean): void;
  drained(kind: string): Promise<void> | undefined;
}

export type CacheWriter = Pick<WatchSink, 'listing' | 'put' | 'remove' | 'listed'>;

export interface CacheWriterDeps {
  inventory: Inventory;
  sanitizer: ObjectSanitizer;
  /** As `groupKindOf` spells it. */
  kind: string;
  scope: string;
  listener: Pick<CacheListener, 'changed' | 'warned'>;
}

/** How a pod came to run is of no use once it does. */
function isSettled(object: KubeObject | undefined): boolean {
  return isKind(object, 'Pod') && (isReady(object) || isFinished(object));
}

export function objectWriter({ inventory, sanitizer, kind, scope, listener }: CacheWriterDeps): CacheWriter {
  let unlisted: Set<KubeObject> | undefined;
  const find = ({ metadata: { namespace, name } }: RawObject): KubeObject | undefined =>
    inventory.find({ kind, namespace, name });
  const drop = (object: KubeObject | undefined): void => {
    if (!object) return;
    inventory.remove(refOf(object));
    for (const event of inventory.eventsAbout(refOf(object))) inventory.removeEvent(event);
    listener.changed(undefined, object);
  };
  return {
    listing: () => void (unlisted = new Set(inventory.all(kind, scope))),
    put(raw) {
      const previous = find(raw);
      if (previous) unlisted?.delete(previous);
      if (previous && previous.metadata.resourceVersion === raw.metadata.resourceVersion) return;
      const object = keepingDataTime(keepingLastEnds(qualified(sanitizer.object(raw)), previous), raw, previous);
      inventory.put(object);
      if (previous && isSettled(object)) {
        for (const event of inventory.eventsAbout(refOf(object)))
          if (event.type === 'Normal') inventory.removeEvent(event);
      }
      listener.changed(object, previous);
    },
    remove: (raw) => {
      drop(find(raw));
    },
    listed() {
      for (const object of unlisted ?? []) drop(object);
      unlisted = undefined;
    },
  };
}

/**
 * A new event shares its object's reference with the others about it. It is always a copy: if the sanitizer's records
 * survived, V8 would allocate the later ones in the old generation too, where a storm of repeats is costly to collect.
 */
function sharingParts(event: EventRecord, inventory: Inventory): EventRecord {
  if (!event.regarding) return event;
  const { uid, container, apiVersion } = event.regarding;
  const sibling = inventory
    .eventsAbout(event.regarding)
    .find(({ regarding: its }) => its?.uid === uid && its?.container === container && its?.apiVersion === apiVersion);
  return { ...event, regarding: sibling?.regarding ?? { ...event.regarding } };
}

export function eventWriter({ inventory, sanitizer, scope, listener }: CacheWriterDeps): CacheWriter {
  let unlisted: Map<string, EventRecord> | undefined;
  return {
    listing: () => void (unlisted = new Map(inventory.eventsIn(scope).map((event) => [event.id, event]))),
    put(raw) {
      const given = sanitizer.event(raw);
      if (!given) return;
      const earlier = inventory.findEvent(given);
      if (earlier?.type === 'Warning' && given.type === 'Warning' && earlier.reason === given.reason) {
        unlisted?.delete(earlier.id);
        const isRepeat = earlier.message === given.message;
        // In place: a new record for each repeat would live long enough to fill the old generation in a storm.
        earlier.message = given.message;
        earlier.count = given.count;
        earlier.lastAt = given.lastAt;
        listener.warned(earlier, isRepeat);
        return;
      }
      const event = sharingParts(given, inventory);
      if (!event.regarding) return;
      unlisted?.delete(event.id);
      if (event.type === 'Normal' && isSettled(inventory.find(event.regarding))) return;
      if (inventory.putEvent(event) > MOST_EVENTS_PER_OBJECT) {
        const [oldest] = inventory.eventsAbout(event.regarding).sort((a, b) => (a.lastAt ?? 0) - (b.lastAt ?? 0));
        if (oldest) inventory.removeEvent(oldest);
      }
      if (event.type === 'Warning') listener.warned(event, false);
    },
    remove(raw) {
      const event = sanitizer.event(raw);
      if (event) inventory.removeEvent(event);
    },
    listed() {
      for (const event of unlisted?.values() ?? []) inventory.removeEvent(event);
      unlisted = undefined;
    },
  };
}
