/**
 * V8 counts the buffers of a stream as growth of its heap, and would mark the whole heap again after every few
 * mebibytes. The first flag leaves them to its minor collections. The second keeps those far enough apart: under a
 * memory limit V8 would choose 1 MiB, and buffers that are still in use would move to the old generation.
 */
const FOR_STREAMS = ["--no-incremental-marking", "--max-semi-space-size=4"];

/**
 * Without incremental marking the heap is often at its limit, where a compiler's thread waits for the main thread to
 * collect. If the main thread is exiting, it waits for that thread in turn, and the Job never ends.
 */
const FOR_EXITING = ["--no-concurrent-recompilation", "--no-concurrent-sparkplug"];

export const AGENT_FLAGS = [...FOR_STREAMS, ...FOR_EXITING];
export const AGENT_COMMAND = ["node", ...AGENT_FLAGS, "/app/dist/agent/main.js"];
