import type { On } from 'claude-code'
import { expect, mock, test } from 'claude-code/testing'

const QUIET = { send: false, wake: null, say: null }
const BAND = { plugin: 'octet', surface: 'terminal', component: 'AbovePrompt' } as const

/** Stands in for the binary. Returns what the mod has told it. */
function binary(on: On, answers: object[]) {
  const told: Record<string, unknown>[] = []
  on('session.id', () => ({ value: 'one' }))
  on('session.info', () => ({ value: { transcriptPath: '/log' } as never }))
  on('session.cwd', () => ({ value: '/' }))
  on('session.start', (_, e) => ({ cwd: e.cwd }))
  on('process.run', (_, e) => {
    told.push(JSON.parse(e.init?.stdin ?? ''))
    const stdout = JSON.stringify({ ...QUIET, ...answers.shift() })
    return { value: { exitCode: 0, stdout, stderr: '', isStdoutTruncated: false, isStderrTruncated: false } }
  })
  return told
}

test('it compacts when told to, and reports the result', async ($, on) => {
  const [clock, asked] = [mock.clock(on), [] as unknown[]]
  const told = binary(on, [{ compact: 'the plan' }])
  on('session.compact', (_, e) => {
    asked.push(e.instructions)
    return { messages: [{ role: 'user', text: 'summary', toolUses: [] }], tokensAfter: 19 }
  })

  await $.session.start({ cwd: '/', surface: 'terminal', isInteractive: true })
  await clock.advance(10)

  expect(asked).toEqual(['the plan'])
  expect(told.at(-1)).toMatchObject({ event: 'compacted', after: 19, session: 'one' })
})

test('a turn reaches its Stop hooks only when its start has been reported', async ($, on) => {
  const [clock, order] = [mock.clock(on), [] as string[]]
  on('session.id', () => ({ value: 'one' }))
  on('session.info', async () => {
    await clock.sleep(500)
    return { value: { transcriptPath: '/log' } as never }
  })
  on('session.cwd', () => ({ value: '/' }))
  on('session.model', () => ({ value: 'model' as never }))
  on('turn.start', (_, e) => ({ turnId: e.turnId }))
  on('process.run', (_, e) => {
    order.push(JSON.parse(e.init?.stdin ?? '').event)
    return { value: { exitCode: 0, stdout: JSON.stringify(QUIET), stderr: '', isStdoutTruncated: false, isStderrTruncated: false } }
  })
  on('classic.Stop', () => {
    order.push('Stop')
    return {}
  })

  await $.turn.start({ turnId: 'first', text: 'go' } as never)
  const stop = $.classic.Stop({ stop_hook_active: false } as never)
  await clock.advance(1000)
  await stop

  expect(order).toEqual(['turn', 'Stop'])
})

test('it draws the row, and passes a press on', async ($, on) => {
  const clock = mock.clock(on)
  const told = binary(on, [{ row: { text: 'queued', buttons: [{ key: 'cancel', label: 'Cancel' }], hint: null } }])
  await $.session.start({ cwd: '/', surface: 'terminal', isInteractive: true })
  await clock.advance(10)

  const ui = await $.ui.mount({ ...BAND, props: { hasSurvey: false } as never })
  expect(await ui.find({ type: 'Text', text: 'queued' })).toBeDefined()
  await ui.press({ key: 'cancel' })

  expect(told.at(-1)).toMatchObject({ event: 'press', key: 'cancel' })
})
