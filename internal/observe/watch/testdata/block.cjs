// One block of 2.8 s among 200 short turns, however slow the machine.
let turns = 0;
const timer = setInterval(() => {
  if (++turns === 100) for (const end = Date.now() + 2800; Date.now() < end; );
  if (turns === 200) clearInterval(timer);
}, 11);
