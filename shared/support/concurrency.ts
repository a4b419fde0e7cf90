import pLimit from "p-limit";

/** Maps with at most `concurrency` calls under way, so that work on a whole fleet leaves room for other requests. */
export function mapConcurrently<T, R>(
  items: readonly T[],
  concurrency: number,
  map: (item: T) => Promise<R>,
): Promise<R[]> {
  return pLimit(concurrency).map(items, (item) => map(item));
}
