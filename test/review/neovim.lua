-- Works on the policy in the current directory as a user does, and prints what Neovim then holds, as JSON.

local function await(what, condition)
  assert(vim.wait(60000, condition, 20), 'Gave up waiting until ' .. what)
end

local function marked()
  return vim.tbl_map(function(each)
    local line = vim.fn.getline(each.lnum + 1)
    return each.code .. ' ' .. line:sub(each.col + 1, each.end_col)
  end, vim.diagnostic.get(0))
end

local function shows(count)
  await(count .. ' diagnostics show', function() return #vim.diagnostic.get(0) == count end)
  return marked()
end

local function keys(text)
  vim.api.nvim_feedkeys(vim.api.nvim_replace_termcodes(text, true, false, true), 'xt', false)
end

--- Types in insert mode, asks for completion, takes the first match, and types on.
local function complete(before, after)
  _G.await_menu = function()
    await('the menu opens', function() return vim.fn.pumvisible() == 1 end)
  end
  keys(before .. '<C-x><C-o><Cmd>lua await_menu()<CR><C-n><C-y>' .. after .. '<Esc>')
  return vim.fn.getline('.')
end

local function start()
  vim.o.completeopt = 'menuone,noselect'
  vim.o.autoindent = false
  if vim.lsp.config then
    dofile(vim.env.MANUAL_CONFIG)
    vim.cmd('edit site.ms')
  else
    vim.cmd('edit site.ms')
    vim.lsp.buf_attach_client(0, vim.lsp.start_client({ cmd = { 'mosa', 'lsp' }, root_dir = vim.fn.getcwd() }))
    vim.bo.omnifunc = 'v:lua.vim.lsp.omnifunc'
  end
end

local function work()
  local seen = {}
  start()
  seen.opened = shows(1)
  keys('/\\$prot<CR>lcwport<Esc>')
  seen.mended = shows(0)

  keys("gg/web<CR>ouser { 'ann':<CR>")
  seen.half_written = shows(1)
  seen.completed = complete('Ash', "'/bin/sh' }")
  shows(0)
  keys("ouser { 'ann': }<Esc>")
  seen.evaluated = shows(1)
  keys('dd')
  shows(0)

  vim.fn.search('shell')
  vim.lsp.buf.hover()
  await('the hover opens', function() return #vim.api.nvim_list_wins() == 2 end)
  local popup = vim.api.nvim_list_wins()[2]
  seen.hover = table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(popup), 0, -1, true), '\n')
  vim.api.nvim_win_close(popup, true)

  local format = vim.lsp.buf.format or function() vim.lsp.buf.formatting_sync(nil, 60000) end
  format({ timeout_ms = 60000 })
  vim.cmd('silent write')

  vim.fn.search('motd.text')
  vim.lsp.buf.definition()
  await('another file opens', function() return vim.fn.expand('%:t') ~= 'site.ms' end)
  seen.definition = vim.fn.expand('%:.') .. ':' .. vim.fn.line('.') .. ':' .. vim.fn.col('.')
  return seen
end

local ok, result = xpcall(work, debug.traceback)
io.stdout:write(vim.fn.json_encode(ok and result or { error = result, text = vim.fn.getline(1, '$') }))
vim.cmd('qall!')
