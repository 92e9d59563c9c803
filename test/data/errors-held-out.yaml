# Errors as agents report them, written and labelled by a model that had not seen the masking.
# None comes from a real system. Never tune the masking on this file.
model providers:
  tokens per minute limit reached:
    - [RateLimitError, "Error code: 429 - {'error': {'message': 'Rate limit reached for gpt-4o in organization org-Kq7vTz2mXa91 on tokens per min (TPM): Limit 450000, Used 447120, Requested 6214. Please try again in 444ms.', 'type': 'tokens', 'code': 'rate_limit_exceeded'}}"]
    - [RateLimitError, "Error code: 429 - {'error': {'message': 'Rate limit reached for gpt-4o in organization org-Kq7vTz2mXa91 on tokens per min (TPM): Limit 450000, Used 439806, Requested 31877. Please try again in 2.891s.', 'type': 'tokens', 'code': 'rate_limit_exceeded'}}"]
    - [RateLimitError, "Error code: 429 - {'error': {'message': 'Rate limit reached for gpt-4o in organization org-Kq7vTz2mXa91 on tokens per min (TPM): Limit 450000, Used 450000, Requested 912. Please try again in 121ms.', 'type': 'tokens', 'code': 'rate_limit_exceeded'}}"]
  billing quota exhausted:
    - [RateLimitError, "Error code: 429 - {'error': {'message': 'You exceeded your current quota, please check your plan and billing details.', 'type': 'insufficient_quota', 'param': None, 'code': 'insufficient_quota'}}"]
    - [RateLimitError, "Error code: 429 - {'error': {'message': 'You exceeded your current quota, please check your plan and billing details.', 'type': 'insufficient_quota', 'param': None, 'code': 'insufficient_quota'}}"]
    - [RateLimitError, "Error code: 429 - {'error': {'message': 'You exceeded your current quota, please check your plan and billing details.', 'type': 'insufficient_quota', 'param': None, 'code': 'insufficient_quota'}}"]
  history outgrows context window:
    - [BadRequestError, "Error code: 400 - {'type': 'error', 'error': {'type': 'invalid_request_error', 'message': 'prompt is too long: 204518 tokens > 200000 maximum'}, 'request_id': 'req_011CRb7hYwQ4nLpx2VdKe9Tm'}"]
    - [BadRequestError, "Error code: 400 - {'type': 'error', 'error': {'type': 'invalid_request_error', 'message': 'prompt is too long: 311072 tokens > 200000 maximum'}, 'request_id': 'req_011CRcAzfGuJsWq8oBtNXyHa'}"]
    - [BadRequestError, "Error code: 400 - {'type': 'error', 'error': {'type': 'invalid_request_error', 'message': 'prompt is too long: 200377 tokens > 200000 maximum'}, 'request_id': 'req_011CRf3Mk65EvZr1cPjU7gSd'}"]
  trimming drops tool results:
    - [BadRequestError, "Error code: 400 - {'type': 'error', 'error': {'type': 'invalid_request_error', 'message': 'messages.14: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_01Hn4RwqZ8vKcE2pLxTa6YbM.'}, 'request_id': 'req_011CRd9pXe2TqAv5mHwLc8Zn'}"]
    - [BadRequestError, "Error code: 400 - {'type': 'error', 'error': {'type': 'invalid_request_error', 'message': 'messages.6: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_01BfUsj7DkoNm3GyVeQz9WtC, toolu_019aPLdXr5hJiSuF4nKw2cEq.'}, 'request_id': 'req_011CRdKy4bNsF7gUo3RjVt1E'}"]
    - [BadRequestError, "Error code: 400 - {'type': 'error', 'error': {'type': 'invalid_request_error', 'message': 'messages.52: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_01YtMgAvxRb6eCZp8sDqHkNu.'}, 'request_id': 'req_011CReW6dPzB2hMi9xGkQa4J'}"]
  provider overloaded:
    - [OverloadedError, "Error code: 529 - {'type': 'error', 'error': {'type': 'overloaded_error', 'message': 'Overloaded'}, 'request_id': 'req_011CRgT2uLc7YnDs4KfEb8Xw'}"]
    - [APIStatusError, "{'type': 'error', 'error': {'details': None, 'type': 'overloaded_error', 'message': 'Overloaded'}, 'request_id': 'req_011CRgTH9aVm3JqZe6PoRy5N'}"]
    - [OverloadedError, "Error code: 529 - {'type': 'error', 'error': {'type': 'overloaded_error', 'message': 'Overloaded'}, 'request_id': 'req_011CRgUbWx1Sk8FtAh2MdCvL'}"]
  configured fine-tune was deleted:
    - [NotFoundError, "404 The model `ft:gpt-4o-mini:example:triage:B7xQ2mLa` does not exist or you do not have access to it."]
    - [NotFoundError, "404 The model `ft:gpt-4o-mini:example:triage:B7xQ2mLa` does not exist or you do not have access to it.\n    at APIError.generate (/app/node_modules/openai/error.js:56:20)\n    at async classifyTicket (/app/dist/triage.js:41:18)"]
    - [NotFoundError, "404 The model `ft:gpt-4o-mini:example:triage:B7xQ2mLa` does not exist or you do not have access to it."]
  role cannot invoke bedrock model:
    - [AccessDeniedException, "An error occurred (AccessDeniedException) when calling the Converse operation: User: arn:aws:sts::111122223333:assumed-role/agent-worker/5c1e9a70b34d4f82 is not authorized to perform: bedrock:InvokeModel on resource: arn:aws:bedrock:us-east-1::foundation-model/amazon.nova-pro-v1:0"]
    - [AccessDeniedException, "An error occurred (AccessDeniedException) when calling the Converse operation: User: arn:aws:sts::111122223333:assumed-role/agent-worker/e08bd6f2a1974c35 is not authorized to perform: bedrock:InvokeModel on resource: arn:aws:bedrock:us-west-2::foundation-model/amazon.nova-pro-v1:0"]
    - [AccessDeniedException, "An error occurred (AccessDeniedException) when calling the Converse operation: User: arn:aws:sts::111122223333:assumed-role/agent-worker/92fa47cd0e6b41d8 is not authorized to perform: bedrock:InvokeModel on resource: arn:aws:bedrock:us-east-1::foundation-model/amazon.nova-pro-v1:0"]
  structured output cut off by token cap:
    - [LengthFinishReasonError, "Could not parse response content as the length limit was reached - CompletionUsage(completion_tokens=1024, prompt_tokens=5830, total_tokens=6854)"]
    - [LengthFinishReasonError, "Could not parse response content as the length limit was reached"]
    - [LengthFinishReasonError, "Could not parse response content as the length limit was reached - CompletionUsage(completion_tokens=1024, prompt_tokens=19244, total_tokens=20268)"]
tool calls:
  meeting start given in natural language:
    - [ValidationError, "1 validation error for CreateMeetingArgs\nstart\n  Input should be a valid datetime or date, invalid character in year [type=datetime_from_date_parsing, input_value='tomorrow at 3pm', input_type=str]"]
    - [ValidationError, "1 validation error for CreateMeetingArgs\nstart\n  Input should be a valid datetime or date, invalid character in year [type=datetime_from_date_parsing, input_value='next Friday morning', input_type=str]"]
    - [ValidationError, "1 validation error for CreateMeetingArgs\nstart\n  Input should be a valid datetime or date, input is too short [type=datetime_from_date_parsing, input_value='noon', input_type=str]"]
  refund called without order id:
    - [ValidationError, "1 validation error for IssueRefundArgs\norder_id\n  Field required [type=missing, input_value={'amount': 42.5, 'reason': 'arrived damaged'}, input_type=dict]"]
    - [ValidationError, "1 validation error for IssueRefundArgs\norder_id\n  Field required [type=missing, input_value={'order': 'SO-88213', 'amount': 19}, input_type=dict]"]
    - [ValidationError, "1 validation error for IssueRefundArgs\norder_id\n  Field required [type=missing, input_value={}, input_type=dict]"]
  prompt names an unregistered tool:
    - [AI_NoSuchToolError, "Model tried to call unavailable tool 'search_kb'. Available tools: search_articles, get_ticket, reply."]
    - [AI_NoSuchToolError, "Model tried to call unavailable tool 'search_kb'. Available tools: search_articles, get_ticket, reply, escalate, issue_refund."]
    - [AI_NoSuchToolError, "Model tried to call unavailable tool 'search_kb'. Available tools: search_articles, get_ticket, reply."]
  web search backend too slow:
    - [ToolTimeoutError, "Tool 'web_search' timed out after 30.0s (query: 'heat pump rebates for rental properties')"]
    - [ToolTimeoutError, "Tool 'web_search' timed out after 30.1s (query: 'lithium carbonate spot price 2025')"]
    - [ToolTimeoutError, "Tool 'web_search' timed out after 30.0s (query: 'Öffnungszeiten Bürgeramt Samstag')"]
  pdf renderer hangs:
    - [ToolTimeoutError, "Tool 'render_pdf' timed out after 120.0s (file: '/tmp/run-8f31ac/quarterly-summary.html')"]
    - [ToolTimeoutError, "Tool 'render_pdf' timed out after 120.3s (file: '/tmp/run-02be77/invoice_4471.html')"]
    - [ToolTimeoutError, "Tool 'render_pdf' timed out after 120.0s (file: '/tmp/run-d9c450/proposal draft.html')"]
  file tool resolves against wrong root:
    - [McpError, "MCP error -32603: read_file failed: ENOENT: no such file or directory, open '/srv/mcp/src/components/Header.tsx'"]
    - [McpError, "MCP error -32603: read_file failed: ENOENT: no such file or directory, open '/srv/mcp/README.md'"]
    - [McpError, "MCP error -32603: read_file failed: ENOENT: no such file or directory, open '/srv/mcp/tests/unit/test_billing.py'"]
  agent loops without finishing:
    - [GraphRecursionError, "Recursion limit of 25 reached without hitting a stop condition. You can increase the limit by setting the `recursion_limit` config key."]
    - [GraphRecursionError, "Recursion limit of 50 reached without hitting a stop condition. You can increase the limit by setting the `recursion_limit` config key."]
    - [GraphRecursionError, "Recursion limit of 25 reached without hitting a stop condition. You can increase the limit by setting the `recursion_limit` config key."]
  planner answers in prose:
    - [OutputParserException, "Invalid json output: Sure! I'll start by looking up the order and then check its shipping status."]
    - [OutputParserException, "Invalid json output: I need a little more information. Which of the two accounts should be closed?"]
    - [OutputParserException, "Invalid json output: Here is the plan:\n1. Export last month's invoices\n2. Total them by region"]
HTTP:
  crm token expired:
    - [HTTPStatusError, "Client error '401 Unauthorized' for url 'https://crm.example.com/api/v3/contacts/771204'"]
    - [HTTPStatusError, "Client error '401 Unauthorized' for url 'https://crm.example.com/api/v3/contacts/58?include=deals'"]
    - [HTTPStatusError, "Client error '401 Unauthorized' for url 'https://crm.example.com/api/v3/companies/search?q=garden+supplies'"]
  merged crm contacts still referenced:
    - [HTTPStatusError, "Client error '404 Not Found' for url 'https://crm.example.com/api/v3/contacts/304418'"]
    - [HTTPStatusError, "Client error '404 Not Found' for url 'https://crm.example.com/api/v3/contacts/91230'"]
    - [HTTPStatusError, "Client error '404 Not Found' for url 'https://crm.example.com/api/v3/contacts/662097?include=deals'"]
  inventory service down:
    - [HTTPError, "503 Server Error: Service Unavailable for url: https://inventory.example.com/v1/stock/TSH-BLU-XL?warehouse=north"]
    - [HTTPError, "503 Server Error: Service Unavailable for url: https://inventory.example.com/v1/stock/MUG-0142"]
    - [HTTPError, "502 Server Error: Bad Gateway for url: https://inventory.example.com/v1/stock/LAMP-OAK-2?warehouse=central"]
  geocoder unavailable:
    - [HTTPError, "503 Server Error: Service Unavailable for url: https://geo.example.net/lookup?address=12+Harbour+Road&limit=1"]
    - [HTTPError, "503 Server Error: Service Unavailable for url: https://geo.example.net/lookup?address=Central%20Station%2C%20Oslo&limit=1"]
    - [HTTPError, "503 Server Error: Service Unavailable for url: https://geo.example.net/lookup?address=90210&limit=5"]
  wiki certificate expired:
    - [SSLError, "HTTPSConnectionPool(host='wiki.example.org', port=443): Max retries exceeded with url: /rest/pages/48812 (Caused by SSLError(SSLCertVerificationError(1, '[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: certificate has expired (_ssl.c:1006)')))"]
    - [SSLError, "HTTPSConnectionPool(host='wiki.example.org', port=443): Max retries exceeded with url: /rest/search?text=parental+leave (Caused by SSLError(SSLCertVerificationError(1, '[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: certificate has expired (_ssl.c:1006)')))"]
    - [SSLError, "HTTPSConnectionPool(host='wiki.example.org', port=443): Max retries exceeded with url: /rest/pages/907/attachments (Caused by SSLError(SSLCertVerificationError(1, '[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: certificate has expired (_ssl.c:1000)')))"]
  reranker hostname retired:
    - [Error, "getaddrinfo ENOTFOUND rerank-old.example.com"]
    - [Error, "getaddrinfo ENOTFOUND rerank-old.example.com\n    at GetAddrInfoReqWrap.onlookupall [as oncomplete] (node:dns:120:26)"]
    - [Error, "getaddrinfo ENOTFOUND rerank-old.example.com"]
  ocr read timeout too short:
    - [ReadTimeout, "HTTPSConnectionPool(host='ocr.example.com', port=443): Read timed out. (read timeout=10)"]
    - [ReadTimeout, "HTTPSConnectionPool(host='ocr.example.com', port=443): Read timed out. (read timeout=9.982)"]
    - [ReadTimeout, "HTTPSConnectionPool(host='ocr.example.com', port=443): Read timed out. (read timeout=10)"]
  attachment exceeds upload limit:
    - [ApiError, "POST https://files.example.com/threads/3b9e6c1a-74d2-4f08-a5c3-e12f90b7d846/uploads failed with status 413: {\"error\":\"payload_too_large\",\"filename\":\"site survey.pdf\",\"size\":\"31.4 MB\",\"limit\":\"25 MB\"}"]
    - [ApiError, "POST https://files.example.com/threads/c70d25fe-1a8b-49e3-b6f4-58a3d0c9e217/uploads failed with status 413: {\"error\":\"payload_too_large\",\"filename\":\"all-hands.mp4\",\"size\":\"1.2 GB\",\"limit\":\"25 MB\"}"]
    - [ApiError, "POST https://files.example.com/threads/8f42a0d9-e6c7-4b51-9d3e-07bc6f1a2e95/uploads failed with status 413: {\"error\":\"payload_too_large\",\"filename\":\"export_final_v2.csv\",\"size\":\"88 MB\",\"limit\":\"25 MB\"}"]
databases:
  retry inserts step twice:
    - [UniqueViolation, "duplicate key value violates unique constraint \"run_steps_run_id_seq_key\"\nDETAIL:  Key (run_id, seq)=(run_7GkP2xVa, 4) already exists."]
    - [UniqueViolation, "duplicate key value violates unique constraint \"run_steps_run_id_seq_key\"\nDETAIL:  Key (run_id, seq)=(run_mQzLtbWe, 17) already exists."]
    - [UniqueViolation, "duplicate key value violates unique constraint \"run_steps_run_id_seq_key\"\nDETAIL:  Key (run_id, seq)=(run_09cHn5Ry, 1) already exists."]
  lead created without upsert:
    - [UniqueViolation, "duplicate key value violates unique constraint \"leads_email_key\"\nDETAIL:  Key (email)=(purchasing@example.com) already exists."]
    - [UniqueViolation, "duplicate key value violates unique constraint \"leads_email_key\"\nDETAIL:  Key (email)=(info+demo@shop.example.org) already exists."]
    - [UniqueViolation, "duplicate key value violates unique constraint \"leads_email_key\""]
  summary column migration not applied:
    - [UndefinedColumn, "column conversations.summary does not exist\nLINE 1: SELECT conversations.id, conversations.summary, conversation...\n                                 ^"]
    - [UndefinedColumn, "column conversations.summary does not exist\nLINE 3: WHERE conversations.summary IS NULL\n              ^"]
    - [ProgrammingError, "(psycopg.errors.UndefinedColumn) column conversations.summary does not exist\n[SQL: SELECT conversations.summary FROM conversations WHERE conversations.id = %(id_1)s]\n[parameters: {'id_1': 55120}]"]
  connection pool drained:
    - [TimeoutError, "QueuePool limit of size 5 overflow 10 reached, connection timed out, timeout 30.00"]
    - [TimeoutError, "QueuePool limit of size 20 overflow 10 reached, connection timed out, timeout 30.00"]
    - [TimeoutError, "QueuePool limit of size 5 overflow 10 reached, connection timed out, timeout 30.00"]
  credit updates deadlock:
    - [DeadlockDetected, "deadlock detected\nDETAIL:  Process 21874 waits for ShareLock on transaction 9930412; blocked by process 21902.\nProcess 21902 waits for ShareLock on transaction 9930409; blocked by process 21874.\nCONTEXT:  while updating tuple (212,7) in relation \"credit_balances\""]
    - [DeadlockDetected, "deadlock detected\nDETAIL:  Process 611 waits for ShareLock on transaction 10048177; blocked by process 587.\nProcess 587 waits for ShareLock on transaction 10048180; blocked by process 611.\nCONTEXT:  while locking tuple (9,31) in relation \"credit_balances\""]
    - [DeadlockDetected, "deadlock detected\nDETAIL:  Process 4470 waits for ShareLock on transaction 10211953; blocked by process 4518.\nProcess 4518 waits for ShareLock on transaction 10211950; blocked by process 4470.\nCONTEXT:  while updating tuple (1406,2) in relation \"credit_balances\""]
  embedding size mismatch:
    - [DataException, "expected 1536 dimensions, not 3072"]
    - [DataException, "expected 1536 dimensions, not 3072\nCONTEXT:  COPY chunks, line 1, column embedding: \"[0.0132,-0.0471,0.0089,0.0216,...\""]
    - [DataException, "expected 1536 dimensions, not 3072"]
  redis memory full:
    - [ResponseError, "Command # 1 (HSET session:a81f4c2e state {\"step\": 3, \"topic\": \"billing\"}) of pipeline caused error: OOM command not allowed when used memory > 'maxmemory'."]
    - [ResponseError, "Command # 2 (RPUSH history:6d07be93 where is my parcel) of pipeline caused error: OOM command not allowed when used memory > 'maxmemory'."]
    - [ResponseError, "OOM command not allowed when used memory > 'maxmemory'."]
  generated sql uses stale schema:
    - [OperationalError, "(1054, \"Unknown column 'o.total_price' in 'field list'\")"]
    - [OperationalError, "(1054, \"Unknown column 'signup_date' in 'where clause'\")"]
    - [OperationalError, "(1054, \"Unknown column 'c.region' in 'group statement'\")"]
Python:
  content is none on tool turns:
    - [AttributeError, "'NoneType' object has no attribute 'strip'"]
    - [AttributeError, "Traceback (most recent call last):\n  File \"/app/agent/loop.py\", line 88, in step\n    text = reply.content.strip()\nAttributeError: 'NoneType' object has no attribute 'strip'"]
    - [AttributeError, "'NoneType' object has no attribute 'strip'"]
  guest has no profile:
    - [AttributeError, "'NoneType' object has no attribute 'timezone'"]
    - [AttributeError, "'NoneType' object has no attribute 'timezone'"]
    - [AttributeError, "'NoneType' object has no attribute 'timezone'"]
  search response lacks results key:
    - [KeyError, "'results'"]
    - [KeyError, "'results'"]
    - [KeyError, "'results'"]
  mail sender variable unset:
    - [KeyError, "'MAIL_FROM_ADDRESS'"]
    - [KeyError, "'MAIL_FROM_ADDRESS'"]
    - [KeyError, "'MAIL_FROM_ADDRESS'"]
  price text parsed as float:
    - [ValueError, "could not convert string to float: '$1,299.00'"]
    - [ValueError, "could not convert string to float: 'about 40 euros'"]
    - [ValueError, "could not convert string to float: ''"]
  uploads assumed to be utf-8:
    - [UnicodeDecodeError, "'utf-8' codec can't decode byte 0xe9 in position 2217: invalid continuation byte"]
    - [UnicodeDecodeError, "'utf-8' codec can't decode byte 0xff in position 0: invalid start byte"]
    - [UnicodeDecodeError, "'utf-8' codec can't decode byte 0x92 in position 48: invalid start byte"]
  row values not serialisable:
    - [TypeError, "Object of type Decimal is not JSON serializable"]
    - [TypeError, "Object of type datetime is not JSON serializable"]
    - [TypeError, "Object of type Decimal is not JSON serializable"]
  client shared across event loops:
    - [RuntimeError, "Task <Task pending name='Task-412' coro=<Agent.run() running at /app/agent/core.py:131>> got Future <Future pending> attached to a different loop"]
    - [RuntimeError, "Task <Task pending name='Task-9' coro=<Agent.run() running at /app/agent/core.py:131> cb=[_run_until_complete_cb() at /usr/local/lib/python3.12/asyncio/base_events.py:181]> got Future <Future pending> attached to a different loop"]
    - [RuntimeError, "Task <Task pending name='Task-20775' coro=<Agent.run() running at /app/agent/core.py:134>> got Future <Future pending> attached to a different loop"]
  empty retrieval indexed:
    - [IndexError, "Traceback (most recent call last):\n  File \"/srv/releases/20250611-a4f9/rag/answer.py\", line 57, in best_passage\n    top = hits[0]\nIndexError: list index out of range"]
    - [IndexError, "Traceback (most recent call last):\n  File \"/srv/releases/20250613-7c02/rag/answer.py\", line 61, in best_passage\n    top = hits[0]\nIndexError: list index out of range"]
    - [IndexError, "list index out of range"]
Node:
  usage chunk has no choices:
    - [TypeError, "Cannot read properties of undefined (reading 'delta')\n    at onChunk (/app/dist/stream.js:74:35)\n    at process.processTicksAndRejections (node:internal/process/task_queues:95:5)"]
    - [TypeError, "Cannot read properties of undefined (reading 'delta')"]
    - [TypeError, "Cannot read properties of undefined (reading 'delta')\n    at onChunk (/app/dist/stream.js:79:35)\n    at async runTurn (/app/dist/agent.js:203:7)"]
  answer has no citations array:
    - [TypeError, "Cannot read properties of undefined (reading 'map')\n    at formatCitations (/var/task/chunks/render-Bx7kQ2.js:1:8841)"]
    - [TypeError, "Cannot read properties of undefined (reading 'map')\n    at formatCitations (/var/task/chunks/render-p9LmWd.js:1:9017)"]
    - [TypeError, "Cannot read properties of undefined (reading 'map')"]
  fenced json parsed raw:
    - [SyntaxError, "Unexpected token '`', \"```json\n{\n\"... is not valid JSON"]
    - [SyntaxError, "Unexpected token '`', \"```json\n[{\"... is not valid JSON"]
    - [SyntaxError, "Unexpected token '`', \"```\n{\"inte\"... is not valid JSON"]
  login page parsed as json:
    - [SyntaxError, "Unexpected token '<', \"<!DOCTYPE \"... is not valid JSON"]
    - [SyntaxError, "Unexpected token '<', \"<!DOCTYPE \"... is not valid JSON\n    at JSON.parse (<anonymous>)\n    at async fetchCalendar (/app/dist/tools/calendar.js:28:16)"]
    - [SyntaxError, "Unexpected token '<', \"<!DOCTYPE \"... is not valid JSON"]
  error handler replies after streaming began:
    - [Error, "Cannot set headers after they are sent to the client"]
    - [Error, "Error [ERR_HTTP_HEADERS_SENT]: Cannot set headers after they are sent to the client\n    at ServerResponse.setHeader (node:_http_outgoing:659:11)\n    at errorHandler (/app/dist/server.js:112:21)"]
    - [Error, "Cannot set headers after they are sent to the client"]
  indexer leaks file handles:
    - [Error, "EMFILE: too many open files, open '/data/repos/storefront/src/cart/index.ts'"]
    - [Error, "EMFILE: too many open files, open '/data/repos/mobile-app/package.json'"]
    - [Error, "EMFILE: too many open files, scandir '/data/repos/docs-site/content/guides'"]
  cookie banner blocks clicks:
    - [TimeoutError, "locator.click: Timeout 15000ms exceeded.\nCall log:\n  - waiting for getByRole('button', { name: 'Add to basket' })\n  - <div id=\"consent-overlay\"></div> intercepts pointer events"]
    - [TimeoutError, "locator.click: Timeout 15000ms exceeded.\nCall log:\n  - waiting for locator('#checkout-next')\n  - <div id=\"consent-overlay\"></div> intercepts pointer events\n  - retrying click action, attempt #27"]
    - [TimeoutError, "locator.click: Timeout 15000ms exceeded.\nCall log:\n  - waiting for getByText('Track my order')\n  - <div id=\"consent-overlay\"></div> intercepts pointer events"]
  urls lack a scheme:
    - [TypeError, "Failed to parse URL from www.example.com/pricing"]
    - [TypeError, "Failed to parse URL from docs.example.org"]
    - [TypeError, "Failed to parse URL from blog.example.net/2025/03/release-notes?ref=feed"]
