-- The page that lists shadows, promotions and checkpoints.
local Page = require("shadowd.page")
local cli = require("shadowd.cli")
local diff = require("shadowd.diff")
local hunks = require("shadowd.hunks")
local link = require("shadowd.link")
local shadows = require("shadowd.shadows")
local task = require("shadowd.task")
local text = require("shadowd.text")
local verdicts = require("shadowd.verdicts")

local M = {}

local KEYS = "<CR> open  C check  P promote  U undo  X close  g? help"
local NONE = "None. Start an agent in one with `shadowctl agent`, or see :help :Shadow-try"

local page
local closed, promotions, past_pages = {}, {}, {}

local function is_here(subject)
  local here = vim.uv.cwd() or ""
  return vim.fs.relpath(subject.workspace, here) or vim.fs.relpath(here, subject.workspace)
end

--- The status comes first, where no long name can push it away.
local function add_section(rows, title, kind, subjects, describe)
  vim.list_extend(rows, #subjects > 0 and { {}, { { title, "Title" } } } or {})
  local elsewhere = {}
  for _, subject in ipairs(subjects) do
    local status, facts = describe(subject)
    local row = { { "  " }, status, { (" "):rep(math.max(14 - #status[1], 2)) } }
    table.insert(row, { shadows.label(subject) })
    table.insert(row, { ("  %s, in %s"):format(facts, shadows.place(subject)), "Comment" })
    row.key, row[kind] = subject.id, subject
    table.insert(is_here(subject) and rows or elsewhere, row)
  end
  vim.list_extend(rows, elsewhere)
end

local function draw()
  if not (page and page:exists()) then
    return
  end
  local rows = { { { KEYS, "Comment" } } }
  for _, warning in ipairs(link.connected and shadows.warnings or { "shadowd has stopped." }) do
    table.insert(rows, { { warning, "ShadowdBad" } })
  end
  vim.list_extend(rows, #shadows.open == 0 and { {}, { { "Shadows", "Title" } }, { { NONE } } } or {})
  add_section(rows, "Shadows", "shadow", shadows.open, function(shadow)
    local facts = { text.count(shadow.changed_files, "file") }
    table.insert(facts, shadow.group ~= "" and "group " .. shadow.group or nil)
    local running = shadow.commands[1] and "running " .. shadow.commands[1].command[1]
    table.insert(facts, running)
    return verdicts.of(shadow), table.concat(facts, ", ")
  end)
  add_section(rows, "Promotions and checkpoints", "promotion", promotions, function(promotion)
    local by = promotion.agent ~= "" and ", by " .. promotion.agent or ""
    return { promotion.undone_at and "Undone" or "Stands" }, text.paths(promotion.files) .. by
  end)
  -- The two lists are fetched apart, and for a moment may both have a shadow.
  local only_closed = vim.tbl_filter(function(shadow)
    return not shadows.get(shadow.id)
  end, closed)
  add_section(rows, "Closed", "closed", only_closed, function(shadow)
    return { (shadow.state:gsub("^%l", string.upper)) }, text.count(shadow.changed_files, "file")
  end)
  page:draw(rows)
end

local fetch_past = task.coalesced(function()
  -- These would start a daemon that the user has stopped.
  promotions = link.connected and cli.try({ "history" }).promotions or promotions
  closed = link.connected and cli.try({ "restore" }).shadows or closed
  draw()
end)

local function show_promotion(promotion)
  local changes, past = cli.call({ "diff", promotion.id }), past_pages[promotion.id]
  past = past and past:exists() and past or Page.new(promotion.id, {
    U = { "Undo", function() require("shadowd.commands").undo(promotion) end },
    ["-"] = { "List the shadows", M.open },
  })
  past_pages[promotion.id] = past
  past:draw(hunks.rows(changes, function() end))
  past:bar({ { "Written by " .. shadows.label(promotion) }, { "U undoes it", "Comment" } })
  past:show()
end

local function open_row(row)
  link.ready()
  if row.promotion then
    show_promotion(row.promotion)
  elseif row.closed then
    diff.open(cli.call({ "restore", row.closed.id }))
  elseif row.shadow then
    diff.open(row.shadow)
  end
end

local function on_shadow(name)
  return function(row)
    local commands = require("shadowd.commands")
    if name == "undo" and row.promotion then
      return commands.undo(row.promotion)
    end
    commands.run(name .. " " .. (row.shadow or task.stop("There is no open shadow on this line.")).id)
  end
end

function M.open()
  local new = not (page and page:exists())
  page = not new and page or Page.new("shadows", {
    ["<CR>"] = { "Open, or restore", open_row },
    C = { "Check", on_shadow("check") },
    P = { "Promote", on_shadow("promote") },
    U = { "Undo", on_shadow("undo") },
    X = { "Close", on_shadow("close") },
    ["<C-c>"] = { "Cancel checks", verdicts.cancel },
  })
  draw()
  page:show()
  if new then
    vim.fn.cursor(4, 1)
  end
  fetch_past()
end

shadows.on_change(draw)

local PAST = { "subscribed", "lost", "opened", "closed", "promoted", "undone", "checkpoint" }

link.listen(function(event)
  if page and page:exists() and vim.list_contains(PAST, event.kind) then
    fetch_past()
  end
end)

return M
