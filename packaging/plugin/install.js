// @ts-check
// The hook behind /octet-install. The plugin carries none of Octet's hooks, so there is only ever
// the one installation that `octet install` makes.
'use strict'

const { spawnSync } = require('node:child_process')
const { homedir } = require('node:os')

/** @type {{ version: string }} */
const { version } = require('./.claude-plugin/plugin.json')

// Outside the project, whose .npmrc could name another registry. On Windows npx needs a shell.
const result = spawnSync(`npx --yes --ignore-scripts octet-hooks@${version} install`, {
  cwd: homedir(),
  shell: true,
  encoding: 'utf8',
})
const reason = result.status === 0 ? result.stdout : `Octet was not installed.\n${result.stdout}${result.stderr}`
console.log(JSON.stringify({ decision: 'block', reason }))
