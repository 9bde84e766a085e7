package format

import "strings"

// foreignFormats are those that users bring and psimesh does not read. Each is told by a mark at a fixed place.
var foreignFormats = []struct {
	at                 int
	mark, name, advice string
}{
	{0, "MATLAB 5.0 MAT-file", "a MATLAB file", matlabAdvice},
	{0, "MATLAB 7.3 MAT-file", "a MATLAB file", matlabAdvice},
	{0, "PAR1\x15", "a Parquet file", `in Python: pandas.read_parquet(FILE).to_csv("data.csv", index=False)`},
	{0, "ARROW1\x00", "a Feather or Arrow file", `in Python: pandas.read_feather(FILE).to_csv("data.csv", index=False)`},
	{0, "\x89HDF", "an HDF5 or NetCDF file", `in Python: numpy.save("data.npy", h5py.File(FILE)[NAME][:])`},
	{0, "CDF\x01", "a NetCDF file", netcdfAdvice},
	{0, "CDF\x02", "a NetCDF file", netcdfAdvice},
	{0, "\x80\x02", "a Python pickle", pickleAdvice},
	{0, "\x80\x03", "a Python pickle", pickleAdvice},
	{0, "\x80\x04", "a Python pickle", pickleAdvice},
	{0, "\x80\x05", "a Python pickle", pickleAdvice},
	{0, "X\n\x00\x00\x00", "an RDS file", `in R: write.csv(readRDS(FILE), "data.csv")`},
	{0, "RDX2\n", "an RData file", rdataAdvice},
	{0, "RDX3\n", "an RData file", rdataAdvice},
	{0, "<stata_dta>", "a Stata file", `in Python: pandas.read_stata(FILE).to_csv("data.csv", index=False)`},
	{0, "$FL2", "an SPSS file", `in Python: pandas.read_spss(FILE).to_csv("data.csv", index=False)`},
	{0, "SQLite format 3", "an SQLite database", `sqlite3 -header -csv FILE "select * from TABLE" > data.csv`},
	{0, "\xd0\xcf\x11\xe0", "an .xls workbook, or one with a password", "save it as .xlsx without a password, or as CSV"},
	{0, "\xfd7zXZ", "an xz archive", "xz -dk FILE"},
	{0, "\x28\xb5\x2f\xfd", "a Zstandard archive", "zstd -d FILE"},
	{0, "7z\xbc\xaf", "a 7-Zip archive", "7z x FILE"},
	{257, "ustar", "a tar archive", "tar xf FILE"},
}

const (
	matlabAdvice = `in MATLAB: load(FILE); writematrix(full(A), "data.csv")`
	netcdfAdvice = `in Python: xarray.open_dataset(FILE).to_dataframe().to_csv("data.csv")`
	pickleAdvice = `in Python, if you trust it: pandas.DataFrame(pandas.read_pickle(FILE)).to_csv("data.csv")`
	rdataAdvice  = `in R: write.csv(get(load(FILE)), "data.csv")`
)

func refuseForeign(opening, name string) error {
	for _, foreign := range foreignFormats {
		if len(opening) > foreign.at && strings.HasPrefix(opening[foreign.at:], foreign.mark) && (foreign.at == 0 || strings.Contains(opening, "\x00")) {
			return Unread(name, foreign.name, foreign.advice)
		}
	}
	if Extension(name) == ".mat" && strings.Contains(opening, "\x00") { // version 4 has no mark
		return Unread(name, "a MATLAB file", matlabAdvice)
	}
	return nil
}

// Unread refuses a file in a format that psimesh does not read, and says how to convert it.
func Unread(name, what, advice string) error {
	return Errorf(name, 0, "this is %s, which psimesh does not read; to convert it, %s", what, advice)
}
