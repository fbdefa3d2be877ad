-- Drives `clonegraph lsp` as a person would, and writes what Neovim shows to $RESULT.
local seen = {}

local function wait_for(what, is_done)
  assert(vim.wait(120000, is_done, 20), "timed out waiting for " .. what)
end

local function shown(buffer)
  local found = {}
  for _, it in ipairs(vim.diagnostic.get(buffer)) do
    local line = vim.api.nvim_buf_get_lines(buffer, it.lnum, it.lnum + 1, true)[1]
    local sent = it.user_data.lsp
    found[sent.code] = {
      line = it.lnum + 1,
      text = line:sub(it.col + 1, it.end_col),
      message = it.message,
      related = sent.relatedInformation,
    }
  end
  return found
end

local function ask(method, line, column, extra)
  vim.api.nvim_win_set_cursor(0, { line, column })
  local params = vim.lsp.util.make_position_params(0, "utf-16")
  params.range = { start = params.position, ["end"] = params.position }
  local _, answer = next(vim.lsp.buf_request_sync(0, method, vim.tbl_extend("force", params, extra), 120000))
  return assert(answer.result, method .. " gave nothing")
end

local function session()
  local config = {
    name = "clonegraph",
    cmd = vim.json.decode(vim.env.SERVER),
    root_dir = vim.fn.getcwd(),
    -- Older versions cannot show a document when a server asks, so the request is only recorded.
    capabilities = vim.tbl_deep_extend("force", vim.lsp.protocol.make_client_capabilities(), {
      window = { showDocument = { support = true } },
    }),
    handlers = {
      ["window/showDocument"] = function(_, asked)
        seen.asked_to_show = { uri = asked.uri, range = asked.selection }
        return { success = true }
      end,
    },
    flags = { debounce_text_changes = 0 },
  }
  vim.cmd("edit a.py")
  local a = vim.api.nvim_get_current_buf()
  local client = vim.lsp.start and vim.lsp.start(config) or vim.lsp.start_client(config)
  vim.lsp.buf_attach_client(a, client)
  wait_for("the first index run", function() return shown(a).exact end)
  seen.opened = shown(a)

  vim.api.nvim_buf_set_lines(a, 9, 10, true, { "    return round_money(taxed, 4)" })
  wait_for("the drift", function() return shown(a).drift end)
  seen.edited = shown(a)
  seen.hover = ask("textDocument/hover", 3, 5, {}).contents.value
  seen.jumps = ask("textDocument/definition", 3, 5, {})

  local actions = ask("textDocument/codeAction", 5, 0, { context = { diagnostics = {} } })
  vim.lsp.buf_request_sync(0, "workspace/executeCommand", actions[2].command, 120000)
  wait_for("the jump", function() return seen.asked_to_show end)
  vim.lsp.util.apply_workspace_edit(actions[1].edit, "utf-16")
  wait_for("the ignore comment", function() return next(shown(a)) == nil end)
  seen.ignored = vim.api.nvim_buf_get_lines(a, 2, 4, true)

  vim.cmd("hide edit new.js")
  local new = vim.api.nvim_get_current_buf()
  vim.lsp.buf_attach_client(new, client)
  vim.api.nvim_buf_set_lines(new, 0, -1, true, vim.split(vim.env.TYPED, "\n"))
  wait_for("the unsaved file", function() return shown(new).canonical end)
  seen.unsaved = shown(new)
end

local ok, problem = pcall(session)
seen.problem = not ok and problem or nil
vim.fn.writefile({ vim.json.encode(seen) }, vim.env.RESULT)
vim.cmd("qall!")
