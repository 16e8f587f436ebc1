"""Operations on the columns of x. Nothing here calls the solver."""
