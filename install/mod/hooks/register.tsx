// The mod decides nothing. Each concern asks a binary what to do, and does it.
// A mod has one hook for each event, so the events that several concerns need are passed on from here.
import type { Register } from 'claude-code'

import { commandsAtTurnStart, registerCommands } from './commands'
import { registerGate } from './gate'
import { limitsAtFailure, limitsAtStart, registerLimits } from './limits'
import { registerQuestion } from './question'
import { queueAtStart, queueAtTurnEnd, queueAtTurnStart, registerQueue, turnIsReported } from './queue'
import { giveUpShed, registerShed } from './shed'
import { registerSubagents, subagentsAtTurnStart } from './subagents'
import { registerTools, toolsAtStart } from './tools'
import { countTool, registerWarm, warmAtStart, warmAtTurnEnd, warmAtTurnStart } from './warm'

export const register: Register = on => {
  registerQuestion(on)
  registerQueue(on)
  registerWarm(on)
  registerShed(on)
  registerGate(on)
  registerCommands(on)
  registerLimits(on)
  registerSubagents(on)
  registerTools(on)

  on('session.start', async ($, e, next) => {
    queueAtStart($, e.isInteractive)
    warmAtStart($, e.isInteractive)
    limitsAtStart(e.isInteractive)
    await toolsAtStart($)
    return next(e)
  })

  on('turn.start', async ($, e, next) => {
    if (e.agentId !== undefined) return next(e)
    // The turn is already running, so only the last of these may wait for anything.
    queueAtTurnStart($)
    subagentsAtTurnStart()
    commandsAtTurnStart()
    await warmAtTurnStart($)
    return next(e)
  })

  on('tool.call', async ($, e, next) => {
    if (e.agentId !== undefined) return next(e)
    await turnIsReported()
    await giveUpShed($)
    countTool(1)
    try {
      return await next(e)
    } finally {
      countTool(-1)
    }
  })

  on('turn.complete', async ($, e, next) => {
    const result = await next(e)
    if (e.agentId !== undefined) return result
    await giveUpShed($)
    if (e.reason === 'error') limitsAtFailure($)
    await warmAtTurnEnd($)
    await queueAtTurnEnd($, e.reason === 'answer')
    return result
  })
}
