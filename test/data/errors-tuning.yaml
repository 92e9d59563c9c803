# Errors as agents report them, written and labelled by a model. None comes from a real system.
# Each entry is one fault, which one fix would end. An occurrence is [type, message].
model providers:
  token rate limit:
    - [RateLimitError, "429 Rate limit reached for gpt-4o in organization org-x7Qp2LmN8vRt on tokens per min (TPM): Limit 30000, Used 29410, Requested 1822. Please try again in 2.464s."]
    - [RateLimitError, "429 Rate limit reached for gpt-4o in organization org-x7Qp2LmN8vRt on tokens per min (TPM): Limit 30000, Used 28007, Requested 2410. Please try again in 834ms."]
    - [RateLimitError, "429 Rate limit reached for gpt-4o in organization org-x7Qp2LmN8vRt on tokens per min (TPM): Limit 30000, Used 30000, Requested 977. Please try again in 1.954s."]
    - [RateLimitError, "429 Rate limit reached for gpt-4o in organization org-x7Qp2LmN8vRt on tokens per min (TPM): Limit 30000, Used 29999, Requested 31050. Please try again in 1m2.1s."]
  quota spent:
    - [RateLimitError, "429 You exceeded your current quota, please check your plan and billing details."]
    - [RateLimitError, "429 You exceeded your current quota, please check your plan and billing details."]
  context too long:
    - [BadRequestError, "400 This model's maximum context length is 128000 tokens. However, your messages resulted in 131904 tokens."]
    - [BadRequestError, "400 This model's maximum context length is 128000 tokens. However, your messages resulted in 140211 tokens."]
    - [BadRequestError, "400 This model's maximum context length is 128000 tokens. However, your messages resulted in 128455 tokens (128002 in the messages, 453 in the functions)."]
  prompt too long, as JSON:
    - [BadRequestError, '400 {"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 208310 tokens > 200000 maximum"},"request_id":"req_011CRx8aZk3v"}']
    - [BadRequestError, '400 {"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 243877 tokens > 200000 maximum"},"request_id":"req_011CSb2Hq9Lw"}']
    - [BadRequestError, '400 {"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 200412 tokens > 200000 maximum"},"request_id":"req_011CTm5Ud0Pe"}']
  tool result left out, as JSON:
    - [BadRequestError, '400 {"type":"error","error":{"type":"invalid_request_error","message":"messages.4: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_01A9xk2Pq."},"request_id":"req_011CUa7Nn1Xc"}']
    - [BadRequestError, '400 {"type":"error","error":{"type":"invalid_request_error","message":"messages.12: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_01Zr77HbT, toolu_01Qe4mmW2."},"request_id":"req_011CVd3Kk8Ys"}']
    - [BadRequestError, '400 {"type":"error","error":{"type":"invalid_request_error","message":"messages.2: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_01Lp0vvC6."},"request_id":"req_011CWf6Jj4Bb"}']
  overloaded:
    - [InternalServerError, '529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"},"request_id":"req_011CXg1Aa2Cc"}']
    - [InternalServerError, '529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"},"request_id":"req_011CYh9Dd5Ee"}']
    - [InternalServerError, '529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"},"request_id":"req_011CZi4Ff7Gg"}']
  provider's own error:
    - [InternalServerError, '500 {"type":"error","error":{"type":"api_error","message":"Internal server error"},"request_id":"req_011Caj2Hh3Ii"}']
    - [InternalServerError, '500 {"type":"error","error":{"type":"api_error","message":"Internal server error"},"request_id":"req_011Cbk8Jj6Kk"}']
  unsupported parameter, from Python:
    - [openai.BadRequestError, "Error code: 400 - {'error': {'message': \"Unsupported parameter: 'max_tokens' is not supported with this model.\", 'type': 'invalid_request_error', 'param': 'max_tokens', 'code': 'unsupported_parameter'}}"]
    - [openai.BadRequestError, "Error code: 400 - {'error': {'message': \"Unsupported parameter: 'max_tokens' is not supported with this model.\", 'type': 'invalid_request_error', 'param': 'max_tokens', 'code': 'unsupported_parameter'}}"]
  content filter, from Python:
    - [openai.BadRequestError, "Error code: 400 - {'error': {'message': 'The response was filtered by the content policy.', 'type': None, 'param': 'prompt', 'code': 'content_filter'}}"]
    - [openai.BadRequestError, "Error code: 400 - {'error': {'message': 'The response was filtered by the content policy.', 'type': None, 'param': 'prompt', 'code': 'content_filter'}}"]
  throttled by a cloud:
    - [ThrottlingException, "An error occurred (ThrottlingException) when calling the Converse operation (reached max retries: 4): Too many tokens, please wait before trying again."]
    - [ThrottlingException, "An error occurred (ThrottlingException) when calling the Converse operation (reached max retries: 2): Too many tokens, please wait before trying again."]
    - [ThrottlingException, "An error occurred (ThrottlingException) when calling the ConverseStream operation (reached max retries: 4): Too many tokens, please wait before trying again."]
  stream cut:
    - [APIConnectionError, "Stream ended after 412 chunks without a stop event (response chatcmpl-B9xQ2mLr7Tz)"]
    - [APIConnectionError, "Stream ended after 37 chunks without a stop event (response chatcmpl-C1aPz8Kd4Vn)"]
    - [APIConnectionError, "Stream ended after 1503 chunks without a stop event (response chatcmpl-AqWnRtYuLpk)"]
tool calls:
  search times out:
    - [ToolError, 'Tool "web_search" timed out after 30000ms (call_8Hk2Lm9Qx)']
    - [ToolError, 'Tool "web_search" timed out after 30002ms (call_Zp41nVb7R)']
    - [ToolError, 'Tool "web_search" timed out after 30011ms (call_q0TTe5yWm)']
    - [ToolError, 'Tool "web_search" timed out after 30000ms (call_xKpLmNqRsTuVwYzAbCdEfGhJ)']
  sandbox times out:
    - [ToolError, 'Tool "run_code" timed out after 30000ms (call_7Yy1Uu2Ii)']
    - [ToolError, 'Tool "run_code" timed out after 30004ms (call_3Oo4Pp5Aa)']
    - [ToolError, 'Tool "run_code" timed out after 30001ms (call_6Ss7Dd8Ff)']
  invented tool:
    - [NoSuchToolError, "Model tried to call unavailable tool 'search_orders'. Available tools: lookup_order, refund, web_search."]
    - [NoSuchToolError, "Model tried to call unavailable tool 'get_order'. Available tools: lookup_order, refund, web_search."]
    - [NoSuchToolError, "Model tried to call unavailable tool 'orderLookup'. Available tools: lookup_order, refund, web_search."]
  refund's amount as text:
    - [InvalidToolInputError, 'Invalid input for tool refund: amount: expected number, received "49.90"']
    - [InvalidToolInputError, 'Invalid input for tool refund: amount: expected number, received "twelve dollars"']
    - [InvalidToolInputError, 'Invalid input for tool refund: amount: expected number, received "$5"']
  refund without an order:
    - [InvalidToolInputError, "Invalid input for tool refund: orderId: required"]
    - [InvalidToolInputError, "Invalid input for tool refund: orderId: required"]
  order not found:
    - [ToolError, "lookup_order: no order ORD-2291-XK for customer cus_Nf83kQ1zP"]
    - [ToolError, "lookup_order: no order ORD-10442-AB for customer cus_Tt02mmV8c"]
    - [ToolError, "lookup_order: no order #88213 for customer cus_Lq7Rr4Ws1"]
  city not found, unquoted:
    - [ToolError, "get_weather: unknown location Springfeld"]
    - [ToolError, "get_weather: unknown location near the airport"]
    - [ToolError, "get_weather: unknown location Zurick"]
  step limit:
    - [GraphRecursionError, "Recursion limit of 25 reached without hitting a stop condition."]
    - [GraphRecursionError, "Recursion limit of 25 reached without hitting a stop condition."]
    - [GraphRecursionError, "Recursion limit of 50 reached without hitting a stop condition."]
  output not parsed:
    - [OutputParserException, "Could not parse LLM output: `Sure! Here is the summary you asked for.`"]
    - [OutputParserException, "Could not parse LLM output: `I don't have access to that.`"]
    - [OutputParserException, "Could not parse LLM output: `Thought: first I should look up\nthe order`"]
  MCP server gone:
    - [McpError, "MCP error -32000: Connection closed"]
    - [McpError, "MCP error -32000: Connection closed"]
  MCP request times out:
    - [McpError, "MCP error -32001: Request timed out"]
    - [McpError, "MCP error -32001: Request timed out"]
HTTP:
  billing is down:
    - [HTTPError, "503 Server Error: Service Unavailable for url: https://billing.example.com/v2/invoices/in_1Nq8"]
    - [HTTPError, "503 Server Error: Service Unavailable for url: https://billing.example.com/v2/invoices/in_7Zt2?expand=lines"]
    - [HTTPError, "503 Server Error: Service Unavailable for url: https://billing.example.com/v2/customers/8812"]
  search is down:
    - [HTTPError, "503 Server Error: Service Unavailable for url: https://search.example.com/q?text=red+shoes"]
    - [HTTPError, "503 Server Error: Service Unavailable for url: https://search.example.com/q?text=returns"]
  token expired:
    - [HTTPError, "401 Client Error: Unauthorized for url: https://crm.example.com/api/contacts/551"]
    - [HTTPError, "401 Client Error: Unauthorized for url: https://crm.example.com/api/contacts/90210"]
    - [HTTPError, "401 Client Error: Unauthorized for url: https://crm.example.com/api/deals"]
  not found:
    - [AxiosError, "Request failed with status code 404"]
    - [AxiosError, "Request failed with status code 404"]
  bad gateway:
    - [AxiosError, "Request failed with status code 502"]
    - [AxiosError, "Request failed with status code 502"]
  scraped pages forbid it:
    - [HTTPStatusError, "Client error '403 Forbidden' for url 'https://news.example.org/2026/03/story'"]
    - [HTTPStatusError, "Client error '403 Forbidden' for url 'https://shop.example.net/item/4471'"]
    - [HTTPStatusError, "Client error '403 Forbidden' for url 'https://blog.example.com/'"]
  geocoder's rate limit:
    - [HTTPStatusError, "Client error '429 Too Many Requests' for url 'https://geo.example.com/v1/find?q=main+street'"]
    - [HTTPStatusError, "Client error '429 Too Many Requests' for url 'https://geo.example.com/v1/find?q=harbour'"]
  connection refused:
    - [Error, "connect ECONNREFUSED 10.4.1.17:8080"]
    - [Error, "connect ECONNREFUSED 10.4.2.203:8080"]
    - [Error, "connect ECONNREFUSED fd00:10:4::2f:8080"]
  name not resolved:
    - [Error, "getaddrinfo ENOTFOUND retriever.search.svc.cluster.local"]
    - [Error, "getaddrinfo ENOTFOUND retriever.search.svc.cluster.local"]
  invented host:
    - [ConnectError, "Cannot connect to host docs.example-shop.com:443: Name or service not known"]
    - [ConnectError, "Cannot connect to host help.exampleshop.org:443: Name or service not known"]
    - [ConnectError, "Cannot connect to host www.example-returns.net:443: Name or service not known"]
  retries spent:
    - [ConnectionError, "HTTPSConnectionPool(host='files.example.com', port=443): Max retries exceeded with url: /d/9f2c (Caused by NewConnectionError('<urllib3.connection.HTTPSConnection object at 0x7f3a1c2b4d90>: Failed to establish a new connection: [Errno 111] Connection refused'))"]
    - [ConnectionError, "HTTPSConnectionPool(host='files.example.com', port=443): Max retries exceeded with url: /d/report (Caused by NewConnectionError('<urllib3.connection.HTTPSConnection object at 0x7f3a1be07a10>: Failed to establish a new connection: [Errno 111] Connection refused'))"]
databases:
  duplicate message:
    - [error, 'duplicate key value violates unique constraint "messages_pkey"']
    - [error, 'duplicate key value violates unique constraint "messages_pkey"']
    - [error, 'duplicate key value violates unique constraint "messages_pkey"']
  duplicate refund:
    - [error, 'duplicate key value violates unique constraint "refunds_order_id_key"']
    - [error, 'duplicate key value violates unique constraint "refunds_order_id_key"']
  invented column:
    - [UndefinedColumn, "column \"total_price\" does not exist\nLINE 1: SELECT total_price FROM orders WHERE id = 7\n               ^"]
    - [UndefinedColumn, "column \"signup_date\" does not exist\nLINE 2: WHERE signup_date > now() - interval '7 days'\n              ^"]
    - [UndefinedColumn, "column \"region\" does not exist\nLINE 1: SELECT count(*), region FROM users GROUP BY 2\n                         ^"]
  deadlock:
    - [DeadlockDetected, "deadlock detected\nDETAIL:  Process 18211 waits for ShareLock on transaction 9920114; blocked by process 18377."]
    - [DeadlockDetected, "deadlock detected\nDETAIL:  Process 404 waits for ShareLock on transaction 9931870; blocked by process 512."]
    - [DeadlockDetected, "deadlock detected\nDETAIL:  Process 20118 waits for ShareLock on transaction 10002231; blocked by process 19954."]
  pool spent:
    - [TimeoutError, "QueuePool limit of size 5 overflow 10 reached, connection timed out, timeout 30.00"]
    - [TimeoutError, "QueuePool limit of size 5 overflow 10 reached, connection timed out, timeout 30.00"]
  statement times out:
    - [error, "canceling statement due to statement timeout"]
    - [error, "canceling statement due to statement timeout"]
  bad id:
    - [error, 'invalid input syntax for type uuid: "last order"']
    - [error, 'invalid input syntax for type uuid: "12345"']
    - [error, 'invalid input syntax for type uuid: ""']
  duplicate document:
    - [MongoServerError, "E11000 duplicate key error collection: app.threads index: _id_ dup key: { _id: ObjectId('65f1c0aa9b3e4d0012ab34cd') }"]
    - [MongoServerError, "E11000 duplicate key error collection: app.threads index: _id_ dup key: { _id: ObjectId('65f1c2119b3e4d0012ab9e01') }"]
  vector size:
    - [UnexpectedResponse, "Wrong input: Vector dimension error: expected dim: 1536, got 3072"]
    - [UnexpectedResponse, "Wrong input: Vector dimension error: expected dim: 1536, got 3072"]
  cache slot moved:
    - [ReplyError, "MOVED 3999 10.0.3.12:6379"]
    - [ReplyError, "MOVED 12182 10.0.3.14:6379"]
    - [ReplyError, "MOVED 503 10.0.3.11:6379"]
Python:
  no choices in the answer:
    - [KeyError, "'choices'"]
    - [KeyError, "'choices'"]
    - [KeyError, "'choices'"]
  no locale in the profile:
    - [KeyError, "'locale'"]
    - [KeyError, "'locale'"]
  empty content:
    - [AttributeError, "'NoneType' object has no attribute 'strip'"]
    - [AttributeError, "'NoneType' object has no attribute 'strip'"]
  list for a dict:
    - [AttributeError, "'list' object has no attribute 'get'"]
    - [AttributeError, "'list' object has no attribute 'get'"]
  answer is not JSON:
    - [JSONDecodeError, "Expecting value: line 1 column 1 (char 0)"]
    - [JSONDecodeError, "Expecting value: line 4 column 18 (char 97)"]
    - [JSONDecodeError, "Expecting value: line 1 column 503 (char 502)"]
  answer cut short:
    - [JSONDecodeError, "Unterminated string starting at: line 12 column 14 (char 2011)"]
    - [JSONDecodeError, "Unterminated string starting at: line 1 column 3890 (char 3889)"]
  field left out:
    - [ValidationError, "1 validation error for Answer\nsources\n  Field required [type=missing, input_value={'text': 'Your parcel left...'}, input_type=dict]"]
    - [ValidationError, "1 validation error for Answer\nsources\n  Field required [type=missing, input_value={'text': 'Sorry, I cannot...'}, input_type=dict]"]
    - [ValidationError, "1 validation error for Answer\nsources\n  Field required [type=missing, input_value={'text': 'Yes.', 'score': 0.9}, input_type=dict]"]
  no results, with its traceback:
    - [IndexError, "Traceback (most recent call last):\n  File \"/app/rag.py\", line 41, in best\n    return hits[0]\nIndexError: list index out of range"]
    - [IndexError, "Traceback (most recent call last):\n  File \"/app/agent.py\", line 88, in run\n    doc = best(hits)\n  File \"/app/rag.py\", line 44, in best\n    return hits[0]\nIndexError: list index out of range\n"]
  date in words:
    - [ValueError, "time data 'next Tuesday' does not match format '%Y-%m-%d'"]
    - [ValueError, "time data '03/04/2026' does not match format '%Y-%m-%d'"]
    - [ValueError, "time data \"New Year's Day\" does not match format '%Y-%m-%d'"]
  GPU memory:
    - [OutOfMemoryError, "CUDA out of memory. Tried to allocate 1.50 GiB. GPU 0 has a total capacity of 23.64 GiB of which 1.12 GiB is free."]
    - [OutOfMemoryError, "CUDA out of memory. Tried to allocate 512.00 MiB. GPU 1 has a total capacity of 23.64 GiB of which 88.50 MiB is free."]
    - [OutOfMemoryError, "CUDA out of memory. Tried to allocate 2.25 GiB. GPU 0 has a total capacity of 23.64 GiB of which 904.31 MiB is free."]
Node:
  no message in the answer:
    - [TypeError, "Cannot read properties of undefined (reading 'content')"]
    - [TypeError, "Cannot read properties of undefined (reading 'content')\n    at reply (/app/dist/agent.js:88:31)\n    at async run (/app/dist/main.js:12:5)"]
    - [TypeError, "Cannot read properties of undefined (reading 'content')"]
  no user on the request:
    - [TypeError, "Cannot read properties of undefined (reading 'tenantId')"]
    - [TypeError, "Cannot read properties of undefined (reading 'tenantId')"]
  results are no list:
    - [TypeError, "results.map is not a function"]
    - [TypeError, "results.map is not a function"]
  prose for JSON:
    - [SyntaxError, "Unexpected token 'S', \"Sure, here\"... is not valid JSON"]
    - [SyntaxError, "Unexpected token 'I', \"I'm sorry,\"... is not valid JSON"]
    - [SyntaxError, "Unexpected token '`', \"```json\n{\n\"... is not valid JSON"]
    - [SyntaxError, "Unexpected token 'T', \"The \"best\" \"... is not valid JSON"]
  JSON cut short:
    - [SyntaxError, "Unterminated string in JSON at position 4081 (line 1 column 4082)"]
    - [SyntaxError, "Unterminated string in JSON at position 977 (line 31 column 12)"]
  upload is gone:
    - [Error, "ENOENT: no such file or directory, open '/tmp/uploads/7c1e/invoice.pdf'"]
    - [Error, "ENOENT: no such file or directory, open '/tmp/uploads/02bd/Scan 3.png'"]
    - [Error, "ENOENT: no such file or directory, open '/tmp/uploads/ffa0/notes.txt'"]
  out of files:
    - [Error, "EMFILE: too many open files, open '/app/prompts/system.md'"]
    - [Error, "EMFILE: too many open files, open '/app/prompts/tools.md'"]
  aborted:
    - [TimeoutError, "The operation was aborted due to timeout"]
    - [TimeoutError, "The operation was aborted due to timeout"]
  browser waits in vain:
    - [TimeoutError, "locator.click: Timeout 30000ms exceeded.\nCall log:\n  - waiting for getByRole('button', { name: 'Checkout' })"]
    - [TimeoutError, "locator.click: Timeout 30000ms exceeded.\nCall log:\n  - waiting for locator('#submit')"]
    - [TimeoutError, "locator.click: Timeout 30000ms exceeded.\nCall log:\n  - waiting for getByText('Accept all')"]
