// The usage limit: passes readings on, and shows how to go on once it is reached.
import type { EngineInterface, On } from 'claude-code'

import { ask, show } from './binary'

let isInteractive = false
let hasLimits = false

export function limitsAtStart(isAtTerminal: boolean) {
  isInteractive = isAtTerminal
}

/** The account has usage limits, and somebody is there to be asked about them. */
export function areLimitsWatched(): boolean {
  return isInteractive && hasLimits
}

/** The host shows nothing of what a hook says after a failed turn. */
export function limitsAtFailure($: EngineInterface) {
  if (!isInteractive) return
  $.clock.after(0, () => void ask($, 'nap-note', { event: 'turn_failed' }).then(orders => show($, orders), () => undefined))
}

export function registerLimits(on: On) {
  on('session.measure', ($, e, next) => {
    if (e.changed.includes('rateLimits') && e.rateLimits.length > 0) {
      hasLimits = true
      const reading = { event: 'reading', limits: e.rateLimits, is_interactive: isInteractive } as const
      $.clock.after(0, () => void ask($, 'saturation-check', reading).then(orders => show($, orders), () => undefined))
    }
    return next(e)
  })
}
