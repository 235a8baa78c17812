"""From a paper's source to the claims that its steps make.

sources      the files of a folder or an archive
tokens       a file's tokens, each with its line
stream       the tokens that are still to be read, and a command's arguments among them
definitions  the commands that define macros
macros       expansion, conditionals and \\input
document     theorems, proofs, sentences and formulas
chains       a formula's relations and their sides
roles        what the words around a formula make of it: a hypothesis, a goal, a conclusion
context      the facts that a step may use
frames       what two sides share, such as a sum or an expectation
steps        each relation, read and with its context
"""
