-- Words the reply of a dry run: a summary, its highlight, and the items behind it.
local text = require("shadowd.text")

local M = {}

local RANKS = { error = 1, warning = 2, information = 3 }
local SOUND = { ok = true, skipped = true, disabled = true }

--- What two linters say of one place counts once, at the higher severity.
local function distinct(findings)
  local kept, by_place = {}, {}
  for _, finding in ipairs(findings) do
    local place = table.concat({ finding.path, finding.cell, finding.line, finding.column }, ":")
    local first = by_place[place]
    if first and not vim.list_contains(first.sources, finding.source) then
      table.insert(first.sources, finding.source)
      if RANKS[finding.severity] < RANKS[first.severity] then
        first.severity, first.message = finding.severity, finding.message
      end
    else
      by_place[place] = vim.tbl_extend("force", finding, { sources = { finding.source } })
      table.insert(kept, by_place[place])
    end
  end
  return kept
end

-- In the order in which they are listed: a noun to count them by, and a quickfix type.
local KINDS = {
  { "conflict", "E" },
  { "broken test", "E" },
  { "new error", "E" },
  { "new warning", "W" },
  { "suppression", "W" },
  { "failed tool", "W" },
  { "overwritten file", "W" },
  { "flaky test", "W" },
  { "unchecked file", "I" },
  { "note", "I" },
}

local function gather(reply)
  local found, tests = vim.defaulttable(), reply.tests or {}
  local function add(kind, about, message)
    table.insert(found[kind], vim.tbl_extend("force", about, { kind = kind, message = message }))
  end
  for _, conflict in ipairs(reply.conflicts or {}) do
    if not conflict.resolved then
      local unsaved = conflict.kind == "unsaved" and "unsaved changes in an editor"
      add("conflict", conflict, unsaved or conflict.kind)
    elseif conflict.line > 0 then
      add("conflict", conflict, "markers are written")
    else
      add("overwritten file", conflict, "your side gives way")
    end
  end
  for kind, failed in pairs({ ["broken test"] = tests.introduced, ["flaky test"] = tests.flaky }) do
    for _, test in ipairs(failed) do
      add(kind, test, ("%s (%s)"):format(test.message, test.id))
    end
  end
  for _, finding in ipairs(distinct(reply.introduced or {})) do
    local kind = finding.severity == "information" and "note" or "new " .. finding.severity
    add(kind, finding, ("%s (%s)"):format(finding.message, table.concat(finding.sources, ", ")))
  end
  for _, suppression in ipairs(reply.suppressions or {}) do
    add("suppression", suppression, suppression.text)
  end
  for _, run in ipairs(vim.list_extend(vim.list_slice(reply.linters or {}), tests.runners or {})) do
    if not SOUND[run.outcome] then
      local outcome = run.outcome:gsub("_", " ")
      local kind = run.outcome == "no_tests" and "note" or "failed tool"
      add(kind, {}, ("%s: %s. %s"):format(run.name, outcome, run.detail))
    end
  end
  for _, file in ipairs(reply.unchecked or {}) do
    add("unchecked file", file, file.reason)
  end
  for _, note in ipairs(vim.list_extend(vim.list_slice(reply.warnings or {}), reply.notices or {})) do
    add("note", {}, note)
  end
  if reply.untested then
    add("note", {}, "No test was run. " .. reply.untested)
  end
  return found
end

--- `reply.untested` says why the tests were left out, if they were.
function M.describe(reply)
  local found, parts, items, types = gather(reply), {}, {}, {}
  if reply.error and reply.clean == nil and #found.conflict == 0 then
    items = { { kind = "refused", type = "E", message = reply.error.message } }
    local why = reply.error.code:gsub("_", " ")
    return { summary = "No verdict: " .. why, highlight = "ShadowdBad", items = items }
  end
  for _, kind in ipairs(KINDS) do
    local noun, type = unpack(kind)
    for _, item in ipairs(found[noun]) do
      item.type, types[type] = type, true
      table.insert(items, item)
    end
    if #found[noun] > 0 then
      table.insert(parts, text.count(#found[noun], noun))
    end
  end
  if not reply.error and #reply.files == 0 then
    return { summary = "Nothing to write", items = items }
  end
  if reply.complete == false then
    table.insert(parts, 1, "Incomplete")
  elseif reply.clean and not types.E then
    table.insert(parts, 1, reply.untested and "No new findings" or "Clean")
  end
  local green = reply.clean and not (types.W or reply.untested)
  return {
    summary = (reply.untested and "Only linted: " or "") .. table.concat(parts, ", "),
    highlight = types.E and "ShadowdBad" or green and "ShadowdGood" or "ShadowdDoubtful",
    items = items,
  }
end

return M
