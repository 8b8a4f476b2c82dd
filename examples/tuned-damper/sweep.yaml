# Which damper keeps a structure's resonance lowest? 80 runs search 100,000 designs.
function: damper.py:peak
parameters:
  tuning: {linspace: [0.7, 1.2, 501]}
  damping: {logspace: [0.01, 1, 200]}
search: {minimize: result, runs: 80, at_once: 4}
