schema_version: "1.1"
name: recall-on-request
tags: [positive]
execution:
  prompt: "Look in the attic: what did we find out earlier about the export job?"
  max_turns: 12
  allowed_tools: [Skill]
graders:
  - name: calls attic-recall
    type: tool_used
    tool: Skill
    input_match: attic-recall
