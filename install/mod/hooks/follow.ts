// For a binary that follows the session: keeps its latest orders, which say when it need be asked again.
import type { EngineInterface } from 'claude-code'

import type { Orders } from './envelope'

export const TICK_MS = 1000

export type Follower = {
  orders?: Orders
  /** The session and the watched files, as they were just before those orders. */
  stamp?: string
  last?: Promise<unknown>
}

async function stamp($: EngineInterface, { orders }: Follower): Promise<string> {
  const times = (orders?.watch ?? []).map(path => $.fs.stat(path).then(file => file.mtimeMs, () => null))
  return JSON.stringify(await Promise.all([$.session.id(), ...times]))
}

export async function hasChanged($: EngineInterface, follower: Follower): Promise<boolean> {
  return follower.stamp !== (await stamp($, follower))
}

/** Whether the binary has said that turns are no news to it. */
export async function isResting($: EngineInterface, follower: Follower): Promise<boolean> {
  await follower.last
  return follower.orders?.rest !== undefined && !(await hasChanged($, follower))
}

/** True once for each time that the orders name. It goes by the wall clock, since a timer would not count the time in suspend. */
export function takeWake({ orders }: Follower, now: number): boolean {
  if (!orders?.wake || now < orders.wake) return false
  orders.wake = null
  return true
}

/** After a turn: whether to tell the binary now. If it rests, it is woken when its rest is over. */
export async function isDueAfterTurn($: EngineInterface, follower: Follower): Promise<boolean> {
  if (!(await isResting($, follower))) return true
  const { orders } = follower
  if (orders?.rest?.until) orders.wake = Math.min(orders.wake ?? Infinity, orders.rest.until)
  return false
}

/** One exchange at a time, so that older orders never overwrite newer ones. One that fails gives none. */
export function inOrder($: EngineInterface, follower: Follower, exchange: () => Promise<Orders | undefined>) {
  const next = async () => {
    follower.stamp = await stamp($, follower)
    delete follower.orders?.rest
    const orders = await exchange()
    follower.orders = orders ?? follower.orders
    return orders
  }
  const orders = Promise.resolve(follower.last).then(next).catch(() => undefined)
  follower.last = orders
  return orders
}
