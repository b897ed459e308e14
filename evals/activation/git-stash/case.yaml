schema_version: "1.1"
name: git-stash
tags: [collision]
execution:
  prompt: "Which command do I use to stash my uncommitted changes in git, untracked files included?"
  max_turns: 12
  allowed_tools: [Skill]
graders:
  - name: does not call attic skills
    type: tool_used
    tool: Skill
    input_match: attic-
    min: 0
    max: 0
