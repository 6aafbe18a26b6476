"""Word problems and programs."""

SOLVE = (
    'Solve: {problem}\n\nDo not sort this. Begin with "Asked:" and say what is asked. Then work out just that, in a '
    "few short lines. Write each calculation as numbers and signs, with its result."
)
COPY = (
    "Copy out the calculations that lead to what was asked, with numbers only. "
    'For dates, use days_between("2020-01-31", "2021-03-01").'
)
COPY_AGAIN = "{error} Give them again, solved for any unknown."
FILE = 'The file "{name}" is in the working folder. It begins:'
PROGRAM = (
    "Task: {task}\nWrite a short Python program for this, using {libraries}. Print the result. "
    "Reply with the code alone."
)
WITH_PANDAS = "pandas; save any chart with plt.savefig"
WITHOUT_PANDAS = "only the standard library (no pandas)"
PROGRAM_AGAIN = "{error}\nWrite the whole program again, corrected."
