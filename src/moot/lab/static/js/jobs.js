// Work that the visitor's next move cancels. Aborting a request also stops it on the server.

/** The lab could not do a job. `reason` names the text that says why. */
export class JobError extends Error {
  constructor(job, reason) {
    super(`${job}: ${reason}`);
    this.job = job;
    this.reason = reason;
  }
}

/** Each value that a job sends, as it arrives. */
export async function* stream(job, settings, signal) {
  const unreachable = () => {
    signal.throwIfAborted();
    throw new JobError(job, "unreachable");
  };
  const request = { method: "POST", body: JSON.stringify(settings), signal };
  const response = await fetch(`api/${job}`, request).catch(unreachable);
  if (!response.ok) throw new JobError(job, response.status === 503 ? "busy" : "failed");
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read().catch(unreachable);
    signal.throwIfAborted();
    if (done) return;
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** The result of a job that sends only one. */
export async function ask(job, settings, signal) {
  let result;
  for await (result of stream(job, settings, signal));
  return result;
}

export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}

/** A function that runs `task(signal)`, and aborts it when it is next called or `parent` aborts. */
export function oneAtATime(parent) {
  let current = new AbortController();
  return async (task) => {
    current.abort();
    current = new AbortController();
    const signal = AbortSignal.any([parent, current.signal]);
    try {
      await task(signal);
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  };
}
