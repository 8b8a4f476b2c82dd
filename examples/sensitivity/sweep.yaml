# Which uncertain input matters most to the heat that an insulated pipe loses?
name: sensitivity
command:
  - python3
  - pipe.py
  - --conductivity={{ conductivity }}
  - --emissivity={{ emissivity }}
  - --thickness={{ thickness }}
  - --wind={{ wind }}
  - --fluid={{ fluid }}
inputs: [pipe.py]
results:
  patterns:                              # matched against standard output
    loss: 'heat loss: (\S+) W/m'
    surface: 'surface: (\S+) C'

table: insulations.csv                   # each row is crossed with each sampled point
sample:
  method: sobol
  count: 16                              # raise it, and only the added points run
  parameters:
    thickness: {loguniform: [0.01, 0.1]} # m
    wind: {uniform: [0.5, 10]}           # m/s
    fluid: {normal: [150, 10]}           # °C

resources: {memory: 128MB}
