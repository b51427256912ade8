# dss.R OUT FILES...: the regions between the first and the second half of some Bismark coverage files.
suppressMessages(library(DSS))
arguments <- commandArgs(TRUE)
files <- arguments[-1]
tables <- lapply(files, function(file) {
    rows <- data.table::fread(file)
    data.frame(chr = rows$V1, pos = rows$V2, N = rows$V5 + rows$V6, X = rows$V5)
})
halves <- split(basename(files), rep(1:2, each = length(files) / 2))
tested <- DMLtest(makeBSseqData(tables, basename(files)), halves[[1]], halves[[2]], smoothing = TRUE, ncores = 2)
regions <- callDMR(tested)
names(regions)[1] <- "chrom"
write.table(regions, arguments[1], sep = "\t", quote = FALSE, row.names = FALSE)
