//go:build !unix

package confine

import "io/fs"

func sameGroup(_, _ fs.FileInfo) bool { return false }

func hasOtherNames(fs.FileInfo) bool { return false }
