# edger.R COUNTS SHEET OUT: the quasi-likelihood test of the sheet's column condition.
suppressMessages(library(edgeR))
arguments <- commandArgs(TRUE)
table <- read.delim(arguments[1])
sheet <- read.csv(arguments[2])
design <- model.matrix(~condition, sheet)
counts <- estimateDisp(calcNormFactors(DGEList(table[sheet$sample], genes = table[1:3])), design)
tested <- topTags(glmQLFTest(glmQLFit(counts, design), coef = 2), Inf)
write.table(tested, arguments[3], sep = "\t", quote = FALSE, row.names = FALSE)
