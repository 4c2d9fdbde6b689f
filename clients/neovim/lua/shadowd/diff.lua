-- The page on which a shadow is reviewed.
local Page = require("shadowd.page")
local Seen = require("shadowd.seen")
local cli = require("shadowd.cli")
local hunks = require("shadowd.hunks")
local link = require("shadowd.link")
local shadows = require("shadowd.shadows")
local source = require("shadowd.source")
local task = require("shadowd.task")
local text = require("shadowd.text")
local verdicts = require("shadowd.verdicts")

local M = {}

local KEYS = "a accept  r reject  u put back  C check  P promote  U undo  g? help"

local views = {}

local View = {}
View.__index = View

--- Notes what is on screen, and brings the winbar and the verdict up to date.
function View:look()
  local windows, shadow, bar = self.page:windows(), shadows.get(self.shadow.id), {}
  if #windows == 0 then
    return
  end
  for _, window in ipairs(windows) do
    self.seen:note(self.page.rows, window)
  end
  local running = shadow and #shadow.commands > 0
  -- A running command would outdate one verdict after another.
  if shadow and not running and not self.busy then
    verdicts.want(shadow)
  end
  if #self.changed > 0 then
    table.insert(bar, { " Changed (R reads) ", "ShadowdAlert" })
  end
  if not link.connected or not shadow then
    table.insert(bar, { link.connected and " Closed " or " shadowd has stopped ", "ShadowdAlert" })
  else
    table.insert(bar, verdicts.of(shadow))
    table.insert(bar, running and { "Running", "ShadowdDoubtful" } or nil)
  end
  local unread = #self.seen:unread(self.page.rows)
  table.insert(bar, unread > 0 and { unread .. " unread" } or nil)
  -- Names come last, where a long one hides nothing else.
  table.insert(bar, #self.changed > 0 and { "changed: " .. text.some(self.changed) } or nil)
  table.insert(bar, { shadows.label(self.shadow), "Comment" })
  self.page:bar(bar)
end

function View:draw(diff)
  for _, hunk in ipairs(diff.rejected) do
    self.seen:forget(hunk)
  end
  self.diff, self.changed = diff, self.seen:changed(diff)
  local title = ("  revision %d, in %s"):format(diff.revision, shadows.place(self.shadow))
  local rows = { { { shadows.label(self.shadow), "Title" }, { title } }, { { KEYS, "Comment" } } }
  self.page:draw(vim.list_extend(rows, hunks.rows(diff, function(hunk)
    local new = hunk.state ~= "rejected" and not self.seen.offered[hunk.id]
    return new and { " new ", "ShadowdAlert" } or hunks.state(hunk)
  end)))
  -- Later, as the caller may yet scroll it or cover it.
  vim.schedule(function()
    self:look()
  end)
end

--- In a task.
function View:fetch()
  self.in_turn(function()
    self:draw(cli.call({ "review", self.shadow.id }))
  end)
end

--- From now on, what the page holds counts as seen once it is on screen.
function View:offer()
  self.seen:offer(self.diff)
  self:draw(self.diff)
end

function View:go_to(number)
  self.page:show()
  vim.cmd("normal! m'")
  vim.fn.winrestview({ lnum = number, col = 0, topline = math.max(number - 4, 1) })
end

function View:read_on()
  local unread = self.seen:unread(self.page.rows)
  local new = vim.iter(unread):find(function(each)
    return not self.seen.offered[each.hunk.id]
  end)
  self:offer()
  if #unread == 0 then
    return text.say("Every hunk has been shown.")
  end
  -- Onward, or a hunk that cannot be shown in full would hold the reader for ever.
  local onward = vim.iter(unread):find(function(each)
    return each.number > vim.fn.line(".")
  end)
  self:go_to((new or onward or unread[1]).number)
end

--- In its turn. The id names the very text that is shown, whatever the agent does elsewhere.
function View:decide(verb, hunk)
  if not hunk then
    task.stop("There is no hunk under the cursor.")
  end
  -- As it is now, after the keys that came before.
  local rejected = vim.iter(self.diff.rejected):any(function(each)
    return each.id == hunk.id
  end)
  if rejected and verb ~= "reset" then
    task.stop("This hunk is rejected. u puts it back.")
  elseif not rejected and not self.seen.offered[hunk.id] then
    task.stop("This hunk has only just come in. R reads it.")
  end
  local reply = cli.try({ "review", self.shadow.id, "--" .. verb, hunk.id })
  if reply.error then
    local gone = reply.error.code == "unknown_id" and "This hunk has changed meanwhile."
    error(gone and { message = gone } or reply.error)
  end
  self.seen.offered[hunk.id] = hunk.path
  self:draw(reply)
end

--- In a task.
function View:open_file(row)
  local path = (row.hunk or task.stop("There is no hunk under the cursor.")).path
  local page = source.page(self.shadow, path, self.diff.revision)
  source.fill(page)
  page:show()
  vim.fn.cursor(math.max(row.line, 1), 1)
end

function View:step(direction)
  local rows = self.page.rows
  for number = vim.fn.line(".") + direction, direction > 0 and #rows or 1, direction do
    if rows[number].hunk and rows[number].key == rows[number].hunk.id then
      return self:go_to(number)
    end
  end
end

local function keys(view)
  local function command(name)
    return function()
      require("shadowd.commands").run(name)
    end
  end
  local function decision(verb)
    return function(row)
      view.in_turn(function()
        view:decide(verb, row.hunk)
      end)
    end
  end
  return {
    a = { "Accept the hunk", decision("accept") },
    r = { "Reject the hunk", decision("reject") },
    u = { "Make the hunk pending again", decision("reset") },
    R = { "Read what is unread", function() view:read_on() end },
    ["]c"] = { "Next hunk", function() view:step(1) end },
    ["[c"] = { "Previous hunk", function() view:step(-1) end },
    ["<CR>"] = { "Open the whole file", function(row) view:open_file(row) end },
    C = { "Check", command("check") },
    P = { "Promote", command("promote") },
    U = { "Undo its last promotion", command("undo") },
    ["<C-c>"] = { "Cancel checks", verdicts.cancel },
    ["-"] = { "List the shadows", command("list") },
  }
end

--- In a task. The view with the shadow as it is now, which is not put on screen.
function M.load(shadow)
  local view = views[shadow.id]
  if not view then
    view = setmetatable({ shadow = shadow, seen = Seen.new(), changed = {} }, View)
    -- One call at a time, so that no key is lost and no reply is drawn over a later one.
    view.in_turn = task.queue()
    view.fetch_soon = task.coalesced(function()
      view.in_turn(function()
        local reply = link.connected and view.page:exists() and cli.try({ "review", shadow.id })
        if reply and not reply.error then
          view:draw(reply)
        end
      end)
    end)
    views[shadow.id] = view
  end
  if not (view.page and view.page:exists()) then
    view.page = Page.new(("%s@%s"):format(shadow.name, shadow.id):gsub("^@", ""), keys(view))
    view.page:bar({})
    vim.b[view.page.buffer].shadowd_id = shadow.id
  end
  view:fetch()
  return view
end

--- In a task.
function M.open(shadow)
  local view = M.load(shadow)
  view:offer()
  view.page:show()
end

local function look()
  for _, view in pairs(views) do
    view:look()
  end
end

shadows.on_change(look)
vim.api.nvim_create_autocmd({ "WinScrolled", "BufEnter" }, { callback = vim.schedule_wrap(look) })

link.listen(function(event)
  for id, view in pairs(views) do
    local own, afresh = event.shadow_id == id, event.kind == "subscribed" or event.kind == "lost"
    -- Reading a shadow is activity, so one that is on screen does not expire.
    local keep = event.kind == "expiring" and #view.page:windows() > 0
    local changes = vim.list_contains({ "changed", "opened", "promoted", "undone" }, event.kind)
    if afresh or (own and (changes or keep)) then
      view.fetch_soon()
    end
  end
end)

return M
