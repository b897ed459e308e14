// What the mod and a binary say to each other. crates/session/src/envelope.rs declares the same, and explains each field.
import type { ModelUsage } from 'claude-code'

export type News =
  | { kind: 'none' | 'slept' }
  | { kind: 'wish'; words: string }
  | { kind: 'answered'; cache_read: number | null }

export type Situation = {
  is_working: boolean
  is_in_turn: boolean
  is_just_resumed: boolean
  has_switched_model: boolean
  limit_percent: number | null
}

export type QueueEvent =
  | { event: 'look' | 'turn' | 'refused' | 'end' }
  | { event: 'press'; key: string }
  | { event: 'compacted'; after?: number; usage?: ModelUsage }
  | { event: 'failed'; reason: string }

export type ShedPurpose = 'measure' | 'command' | 'script' | 'apply'

/** What the mod reports to each binary. */
export type Events = {
  'cache-age-gate':
    | { event: 'prompt' }
    | { event: 'cold'; shed_tokens: number; prompt?: string }
    | { event: 'chosen'; choice: string }
    | ({ event: 'warm'; news: News } & Situation)
  'compact-queue':
    | (QueueEvent & { idle: boolean; attended: boolean; can_keep_warm: boolean })
    | { event: 'shed'; purpose: ShedPurpose; rows: object[]; messages: object[] }
    | { event: 'tools' }
  'saturation-check':
    | { event: 'reading'; limits: readonly object[]; is_interactive: boolean }
    | { event: 'subagents'; count: number; waiting: object[] }
    | { event: 'chosen'; choice: string; agent: object }
    | { event: 'wait' }
  'nap-note': { event: 'turn_failed' }
}

export type Command = { event: 'command'; name: string; arguments: string }

export type FollowUp = { question: string; yes: string; arguments: string }
export type Answer = { choice: string; label: string; number?: number; refusal?: string }
export type Question = { text: string; choices: Answer[] }
export type Shrink = { handoff: string | null; when: 'before_request' | 'idle' }

/** Every binary answers with these. */
export type Orders = {
  send: boolean
  wake: number | null
  say: string | null
  summary?: string
  follow_up?: FollowUp
  watch?: string[]
  rest?: { until: number | null }
  row?: { text: string; buttons: { key: string; label: string }[]; hint: string | null }
  notify?: string
  question?: Question
  refusal?: string
  compact?: string
  keep_warm?: true
  pass?: true
  measure_shed?: true
  shed_tokens?: number
  shrink?: Shrink
  rewrite?: { rebuilt: { position: number; text: string; results: string[] }[]; dropped: number[] }
  model?: string
  defer?: string[]
}
