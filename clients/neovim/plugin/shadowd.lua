if vim.g.loaded_shadowd then
  return
end
vim.g.loaded_shadowd = true

if vim.fn.has("nvim-0.11") == 0 then
  return vim.notify("shadowd needs Neovim 0.11 or newer.", vim.log.levels.WARN)
end

vim.api.nvim_create_user_command("Shadow", function(command)
  require("shadowd.commands").run(command.args)
end, {
  nargs = "*",
  desc = "Review and promote shadows",
  complete = function(lead, line)
    return require("shadowd.commands").complete(lead, line)
  end,
})

-- No event tells of a hidden buffer that was changed, as by a rename from a language server. So
-- look whenever Neovim comes to rest, and before what may keep it from that.
vim.api.nvim_create_autocmd({ "SafeState", "BufLeave", "BufWritePost", "VimSuspend" }, {
  group = vim.api.nvim_create_augroup("shadowd", {}),
  callback = function()
    require("shadowd.unsaved").update()
  end,
})

for name, like in pairs({
  Good = "DiagnosticOk",
  Doubtful = "DiagnosticWarn",
  Bad = "DiagnosticError",
  Alert = "IncSearch",
}) do
  vim.api.nvim_set_hl(0, "Shadowd" .. name, { link = like, default = true })
end
