/**
 * The SDK is installed only for the test that runs this file, so the type check cannot look into it.
 * @param {string} name
 */
const load = (name) => import(name);
const names = ["node:http", "node:process", "node:stream/consumers", "ai", "@ai-sdk/openai-compatible", "zod"];
const [{ createServer }, { env }, { json }, ai, { createOpenAICompatible }, { z }] = await Promise.all(names.map(load));

const model = createOpenAICompatible({ name: "scripted", baseURL: env.MODEL_URL })("scripted");
const schema = z.object({ order_id: z.string() });
// Version 4 calls the schema `parameters`.
const tools = { order_status: { inputSchema: schema, parameters: schema, execute: async () => "in transit" } };

/**
 * @param {{url: string}} request
 * @param {unknown} response
 */
async function chat(request, response) {
  const { messages } = await json(request);
  if (ai.convertToModelMessages) {
    const history = await ai.convertToModelMessages(await ai.validateUIMessages({ messages }));
    const result = ai.streamText({ model, tools, messages: history, stopWhen: ai.stepCountIs(5), maxRetries: 0 });
    result.pipeUIMessageStreamToResponse(response);
  } else {
    ai.streamText({ model, tools, messages, maxSteps: 5, maxRetries: 0 }).pipeDataStreamToResponse(response);
  }
}

createServer(chat).listen(Number(env.PORT), "127.0.0.1");
