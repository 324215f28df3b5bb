// Trains the duck. The job belongs to the state, not to a view, so it outlives a change of language.

import { stream } from "../jobs.js";
import { setup, state, update, watch } from "../state.js";

/** The chosen reward's weights, and the seed. */
export function request() {
  const { reward, seed } = state.duck;
  return { weights: setup.duck.rewards[reward] ?? state.ownReward, seed };
}

/** What the present settings' run and guess are kept under. */
export const runKey = () => JSON.stringify(request());

/** {reward, generation, checkpoints, verdict}, if any. Only a finished run has a verdict. */
export const presentRun = () => state.duckRuns[runKey()];

export const stopTraining = () => update("live", { training: false });

/** Train until the end, a stop, or a change of settings or chapter. What is done so far is kept. */
export async function startTraining() {
  if (state.live.training) return;
  const [key, { reward }] = [runKey(), state.duck];
  const job = new AbortController();
  update("live", { training: true, checkpoint: null, failure: null });
  const wanted = () => state.live.training && state.live.chapter === "duck" && runKey() === key;
  watch(job.signal, wanted, (stillWanted) => stillWanted || job.abort());
  const checkpoints = [];
  try {
    for await (const { generation, checkpoint, verdict } of stream("duck", request(), job.signal)) {
      if (checkpoint) checkpoints.push(checkpoint);
      update("duckRuns", { [key]: { reward, generation, checkpoints, verdict } });
    }
  } catch (error) {
    if (!job.signal.aborted) throw error;
  } finally {
    stopTraining();
  }
}
