-- A read-only buffer that is not a file. Its rows, and its winbar, are lists of { text, highlight }.
local task = require("shadowd.task")
local text = require("shadowd.text")

local api = vim.api
local highlights = api.nvim_create_namespace("shadowd")

local Page = {}
Page.__index = Page

--- Each of `keys` is { description, action }. An action is a task, and gets the cursor's row.
function Page.new(name, keys)
  local buffer = api.nvim_create_buf(false, true)
  local self = setmetatable({ buffer = buffer, rows = {} }, Page)
  local function prepare()
    local options = vim.bo[buffer]
    options.modeline, options.buftype, options.swapfile = false, "nofile", false
    options.bufhidden, options.undolevels = "hide", -1
    for key, binding in pairs(keys) do
      vim.keymap.set("n", key, function()
        task.run(binding[2], self:row())
      end, { buffer = buffer, nowait = true, desc = binding[1] })
    end
    self:draw(self.rows)
  end
  keys = vim.tbl_extend("keep", keys, {
    ["g?"] = { "Help", function() vim.cmd.help("shadowd-keys") end },
    q = { "Leave", function() self:leave() end },
  })
  prepare()
  api.nvim_buf_set_name(buffer, "shadowd://" .. text.line(name))
  -- :edit and :bdelete empty it.
  api.nvim_create_autocmd("BufReadCmd", { buffer = buffer, callback = prepare })
  api.nvim_create_autocmd("BufWinEnter", {
    buffer = buffer,
    callback = function()
      local options = vim.wo[0][0]
      options.winbar = self.has_bar and "%{%get(b:, 'shadowd_bar', '')%}" or ""
      -- Nothing of a change may be out of sight on a row that counts as shown.
      options.wrap, options.foldenable, options.conceallevel = true, false, 0
      options.spell = false
    end,
  })
  return self
end

function Page:exists()
  return api.nvim_buf_is_valid(self.buffer)
end

--- Those of this tab page.
function Page:windows()
  return vim.tbl_filter(function(window)
    return api.nvim_win_get_buf(window) == self.buffer
  end, api.nvim_tabpage_list_wins(0))
end

function Page:row()
  return self.rows[vim.fn.line(".")] or {}
end

--- Takes the window of another page, or else a new tab, so that the user's layout stays.
function Page:show()
  local window = vim.fn.win_findbuf(self.buffer)[1]
  if window then
    api.nvim_set_current_win(self:windows()[1] or window)
  elseif vim.startswith(api.nvim_buf_get_name(0), "shadowd://") then
    vim.cmd.buffer(self.buffer)
  else
    vim.cmd("tab sbuffer " .. self.buffer)
  end
end

function Page:leave()
  if not pcall(api.nvim_win_close, 0, false) then
    vim.cmd.enew()
  end
end

--- Where a row has gone: to the one with the same `key`, or else that of its `group`.
local function follow(old, places, line)
  local row = old[line] or {}
  return places[row.key] or places[row.group] or line
end

--- The cursor keeps to its row, so that a key never acts on one that has slid under it.
function Page:draw(rows)
  local old, lines, places, views = self.rows, {}, {}, {}
  self.rows = rows
  if not api.nvim_buf_is_loaded(self.buffer) then
    return
  end
  for number, row in ipairs(rows) do
    lines[number] = ""
    for _, piece in ipairs(row) do
      -- Neovim shows other control characters itself, in a colour that no text can imitate.
      piece[1] = piece[1]:gsub("\n", text.line)
      lines[number] = lines[number] .. piece[1]
    end
    places[row.key or number] = number
  end
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    views[window] = api.nvim_win_call(window, vim.fn.winsaveview)
  end
  vim.bo[self.buffer].modifiable = true
  api.nvim_buf_set_lines(self.buffer, 0, -1, false, lines)
  vim.bo[self.buffer].modifiable = false
  api.nvim_buf_clear_namespace(self.buffer, highlights, 0, -1)
  for number, row in ipairs(rows) do
    local column = 0
    for _, piece in ipairs(row) do
      if piece[2] then
        local mark = { end_col = column + #piece[1], hl_group = piece[2] }
        api.nvim_buf_set_extmark(self.buffer, highlights, number - 1, column, mark)
      end
      column = column + #piece[1]
    end
  end
  for window, view in pairs(views) do
    local line = follow(old, places, view.lnum)
    local lowest = math.max(view.topline, #rows - api.nvim_win_get_height(window) + 2)
    view.lnum, view.topline = line, math.max(math.min(view.topline + line - view.lnum, lowest), 1)
    api.nvim_win_call(window, function()
      vim.fn.winrestview(view)
    end)
  end
end

--- What does not fit is cut from the end.
function Page:bar(pieces)
  local parts = vim.tbl_map(function(piece)
    local plain = text.line(piece[1]):gsub("%%", "%%%%")
    return piece[2] and ("%%#%s#%s%%*"):format(piece[2], plain) or plain
  end, pieces)
  local bar = table.concat(parts, "  ") .. "%<"
  self.has_bar = true
  if self:exists() and vim.b[self.buffer].shadowd_bar ~= bar then
    vim.b[self.buffer].shadowd_bar = bar
    vim.cmd("redrawstatus!")
  end
end

return Page
