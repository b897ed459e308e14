export const PROGRAM: readonly string[] = ["compact-queue"]
