-- Lays a diff out as rows. Those of a hunk have `hunk`, and those that must be read have `part`.
local text = require("shadowd.text")

local M = {}

local HIGHLIGHTS = { ["+"] = "Added", ["-"] = "Removed", ["@"] = "Comment" }
local STATES = { pending = "Changed", accepted = "ShadowdGood", rejected = "ShadowdBad" }
local REJECTED_LINES = 4

--- Carriage returns stay in sight unless every line has one, so that a change of them shows.
local function patch_lines(patch)
  local lines = text.lines(patch)
  local mixed = vim.iter(lines):any(function(line)
    return line:find("^[-+ ]") and not line:find("\r$")
  end)
  return mixed and lines or vim.tbl_map(function(line)
    return (line:gsub("\r$", ""))
  end, lines)
end

--- Also says whether that is all of it.
local function body(file, hunk)
  if (file.omitted or "") ~= "" then
    return { "It cannot be shown: " .. file.omitted .. "." }, false
  end
  local patch = hunk.patch
  local header = patch:find("^diff ") and (patch:match("^(.-\n)@@ ") or patch) or ""
  local binary = header:find("\nGIT binary patch\n") or header:find("\nBinary files ")
  local lines = {}
  -- Of a whole file's header, only this says what the rest does not: a link, or a run bit.
  for mode in (binary and header:sub(1, binary) or header):gmatch("\n(%a[%a ]* mode %d+)") do
    table.insert(lines, not mode:find("file mode 100644") and mode or nil)
  end
  if binary then
    return vim.list_extend(lines, { "A binary file." }), true
  elseif #(file.cells or {}) > 0 then
    for _, cell in ipairs(file.cells) do
      table.insert(lines, ("Cell %d, %s"):format(cell.number, cell.change))
      vim.list_extend(lines, patch_lines(cell.patch))
    end
    return vim.list_extend(lines, { "Outputs and metadata are not shown." }), true
  end
  local rest = patch:sub(#header + 1)
  vim.list_extend(lines, rest == "" and { "An empty file." } or patch_lines(rest))
  table.insert(lines, hunk.cut and "The rest is too long to show. `shadowctl diff` has it." or nil)
  return lines, not hunk.cut
end

local function add_hunk(rows, file, hunk, tag)
  local lines, whole = body(file, hunk)
  local range = lines[1]:find("^@@") and table.remove(lines, 1) or ""
  local line = tonumber(range:match("%+(%d+)")) or 1
  local title = { { range == "" and "@@ " or range .. " ", "Comment" }, tag(hunk) }
  title.key, title.hunk, title.line = hunk.id, hunk, line
  table.insert(rows, title)
  hunk.parts, hunk.whole = 0, whole
  if hunk.state == "rejected" then
    lines = vim.iter(lines):filter(function(each)
      return not each:find("^ ")
    end):take(REJECTED_LINES):totable()
  end
  for number, each in ipairs(lines) do
    local mark = each:sub(1, 1)
    local row = { { each, HIGHLIGHTS[mark] }, hunk = hunk, line = line }
    row.key, row.group = hunk.id .. hunk.state .. number, hunk.id
    if hunk.state == "rejected" then
      row[1] = { "# " .. each, "Comment" }
    elseif mark ~= " " then
      hunk.parts = hunk.parts + 1
      row.part = hunk.parts
    end
    line = line + ((mark == "+" or mark == " ") and 1 or 0)
    table.insert(rows, row)
  end
end

local function old_start(hunk)
  return tonumber(hunk.patch:match("^@@ %-(%d+)")) or 0
end

function M.state(hunk)
  return { hunk.state, STATES[hunk.state] }
end

--- A rejected hunk keeps its place, to be put back from there. `tag` gives a hunk's title.
function M.rows(diff, tag)
  local files, rows = {}, {}
  for _, file in ipairs(diff.files) do
    files[file.path] = vim.tbl_extend("force", file, { hunks = vim.list_slice(file.hunks) })
  end
  for _, hunk in ipairs(diff.rejected or {}) do
    files[hunk.path] = files[hunk.path] or { change = "unchanged", old_path = "", hunks = {} }
    table.insert(files[hunk.path].hunks, hunk)
  end
  for path, file in vim.spairs(files) do
    local from = file.old_path ~= "" and " from " .. file.old_path or ""
    table.insert(rows, {})
    table.insert(rows, { { path, "Title" }, { "  " .. file.change .. from }, key = path })
    table.sort(file.hunks, function(a, b)
      return old_start(a) < old_start(b) or (old_start(a) == old_start(b) and a.id < b.id)
    end)
    for _, hunk in ipairs(file.hunks) do
      add_hunk(rows, hunk.state == "rejected" and {} or file, hunk, tag)
    end
  end
  return rows
end

return M
