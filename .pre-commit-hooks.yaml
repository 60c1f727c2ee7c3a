- id: gkcheck
  name: gkcheck
  description: Check the shapes, dtypes and formats of model graphs
  entry: gkcheck --force-exclude
  language: python
  files: (?i)\.(onnx|onnxtxt|onnxtext|onnxjson|air)$
  # One process sees all files, so that a name in --dim need fit only one. gkcheck starts its own workers.
  require_serial: true
