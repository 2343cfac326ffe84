name: ndfuse-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy>=2
  - scipy
  - pytorch-cpu>=2.9
  - array-api-compat
  - jax
  - jaxlib=*=cpu*
  # torch.compile builds its kernels with a C++ compiler.
  - gxx=14
