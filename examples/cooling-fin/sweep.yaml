# How fast does the error of a cooling fin's temperature fall as its mesh is refined?
command: python3 solve.py grid.txt {{ cooling }} > result.json
inputs: [solve.py]
results: [result.json, {curve: profile.csv}]
parameters:
  cooling: [2, 5, 10]
  cells: [10, 20, 40, 80]
before:
  mesh: {per: [cells], command: "python3 mesh.py {{ cells }} > grid.txt", inputs: [mesh.py], outputs: [grid.txt]}
after:
  fit: {per: [cooling], command: python3 fit.py results.csv > fit.json, inputs: [fit.py], results: fit.json}
