// Plays the replays of one finding side by side, on one clock.
for (const player of document.querySelectorAll(".player")) {
  const [button, slider, label] = player.querySelector(".controls").children;
  const last = Number(slider.max);
  let timer = null;

  const show = (step) => {
    slider.value = step;
    label.textContent = `step ${step}`;
    for (const replay of player.querySelectorAll(".replay")) {
      const frames = [...replay.querySelectorAll("[data-step]")];
      const current = frames.findLast((frame) => Number(frame.dataset.step) <= step);
      for (const frame of frames) frame.hidden = frame !== current;
    }
    for (const cursor of player.querySelectorAll(".cursor")) {
      const { low, high } = cursor.dataset;
      const place = Math.min(1, Math.max(0, (step - low) / (high - low)));
      cursor.setAttribute("transform", `translate(${396 * place})`);
    }
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  };
  const play = () => {
    if (slider.valueAsNumber === last) show(0);
    button.textContent = "Pause";
    // About twelve seconds for a long episode, and never too fast to follow a short one.
    timer = setInterval(() => {
      show(Math.min(last, slider.valueAsNumber + Math.ceil(last / 240)));
      if (slider.valueAsNumber === last) pause();
    }, Math.min(350, Math.max(50, 12000 / last)));
  };

  button.addEventListener("click", () => (timer ? pause() : play()));
  slider.addEventListener("input", () => {
    pause();
    show(slider.valueAsNumber);
  });
}
