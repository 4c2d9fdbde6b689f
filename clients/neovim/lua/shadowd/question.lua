-- Asks in a window of its own: the answer hangs on more text than a prompt can hold.
local Page = require("shadowd.page")
local task = require("shadowd.task")

local M = {}

local asked = 0

--- In a task, which ends unless one of `choices` is taken. Each is { key, words }.
function M.ask(rows, choices, refusal)
  local answer, keys, bar, page = nil, {}, {}, nil
  local back = vim.api.nvim_get_current_win()
  local function taking(key)
    return function()
      answer = key
      page:leave()
      pcall(vim.api.nvim_set_current_win, back)
    end
  end
  for _, choice in ipairs(choices) do
    keys[choice[1]] = { choice[2], taking(choice[1]) }
    table.insert(bar, { ("[%s] %s"):format(unpack(choice)), "Question" })
  end
  table.insert(bar, { "[n] " .. (refusal or "cancel"), "Question" })
  for _, key in ipairs({ "n", "q", "<Esc>", "<C-c>" }) do
    keys[key] = { "Cancel", taking(nil) }
  end
  asked = asked + 1
  page = Page.new("question/" .. asked, keys)
  page:draw(rows)
  page:bar(bar)
  vim.bo[page.buffer].bufhidden = "wipe"
  vim.cmd("botright sbuffer " .. page.buffer)
  vim.wo[0][0].linebreak, vim.wo[0][0].breakindent = true, true
  local height = vim.api.nvim_win_text_height(0, {}).all + 1
  vim.api.nvim_win_set_height(0, math.min(height, vim.o.lines - 6))
  task.await(function(done)
    vim.api.nvim_create_autocmd("BufWipeout", { buffer = page.buffer, callback = done })
  end)
  return answer or task.stop()
end

return M
