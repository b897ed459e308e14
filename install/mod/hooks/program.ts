// The installer writes this file anew, with the whole path of each binary.
export const PROGRAMS: Record<string, readonly string[]> = {
  'cache-age-gate': ['cache-age-gate'],
  'compact-queue': ['compact-queue'],
  'usage-checkup': ['usage-checkup'],
}
export const COMMANDS: readonly [name: string, binary: string, start: string][] = [['oct-checkup', 'usage-checkup', '']]
export const NOT_IN_THE_MENU: readonly string[] = []
