name: ndfuse-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy=2
  - scipy=1
  - pytorch-cpu>=2.9,<3
  - array-api-compat=1
  - jax=0
  - jaxlib=0.*=cpu*
  - numexpr=2
  - eigen>=3.4,<6
  - xtensor>=0.26,<0.28
  - xsimd=13
  - matplotlib-base=3
  # For the peers in C++, and for torch.compile's kernels.
  - gxx=14
