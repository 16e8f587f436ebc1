# The R that makes the stored outputs and answers the live tests.
name: reference-r
channels:
  - conda-forge
dependencies:
  - r-base=4.5.3
  - r-car=3.1_5
  - r-caret=7.0_1
  - r-catools=1.18.4
  - r-gglasso=1.6
  - r-glmnet=5.0
  - r-islr2=1.3_2
  - r-jsonlite=2.0.0
  - r-leaps=3.2
  - r-mass=7.3_66
  - r-matrix=1.7_5
  - r-pls=2.9_0
  - r-survival=3.8_12
