#!/usr/bin/env node
// @ts-check
// Starts the `octet` of this platform's package. An install copies the programs to ~/.octet/bin,
// so nothing needs Node.js or this package afterwards.
'use strict'

const { spawnSync } = require('node:child_process')
const path = require('node:path')

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`octet: ${message}`)
  process.exit(1)
}

/** @returns {string} */
function findProgram() {
  /** @type {{ name: string, optionalDependencies: Record<string, string> }} */
  const launcher = require('./package.json')
  // Windows on ARM runs the programs for x64.
  const cpu = process.platform === 'win32' && process.arch === 'arm64' ? 'x64' : process.arch
  const name = `${launcher.name}-${process.platform}-${cpu}`
  if (!(name in launcher.optionalDependencies)) {
    fail(`there are no prebuilt programs for ${process.platform} on ${process.arch}. Build them with: cargo xtask install`)
  }
  try {
    const folder = path.dirname(require.resolve(`${name}/package.json`))
    return path.join(folder, 'bin', process.platform === 'win32' ? 'octet.exe' : 'octet')
  } catch {
    return fail(`the package ${name} is missing. Install it too, or let npm install optional dependencies.`)
  }
}

const result = spawnSync(findProgram(), process.argv.slice(2), { stdio: 'inherit' })
if (result.error) fail(result.error.message)
process.exit(result.status ?? 1)
