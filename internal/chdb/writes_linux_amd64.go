package chdb

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"syscall"

	"github.com/ebitengine/purego"
)

// libcWrite is where checkedWrite sends a call that failed for any other reason.
var libcWrite uintptr //nolint:unused // the assembly reads it

// checkedWriteAddress gives the address of checkedWrite, which is called as C's write is.
func checkedWriteAddress() uintptr

// guardWrites makes the engine exit at the first write that the disk refuses.
//
// The library build passes over such a failure. It then acknowledges an insert
// whose files are empty, or puts an empty merged part in place of good ones and
// deletes those. To exit is safe at any moment: a part is renamed into place
// only after its last write.
func guardWrites(library string, handle uintptr) error {
	const anchor = "chdb_query_cmdline"
	anchorAt, slotAt, err := locateWrite(library, anchor)
	if err != nil {
		return err
	}
	loaded, err := purego.Dlsym(handle, anchor)
	if err != nil {
		return err
	}
	if libcWrite, err = purego.Dlsym(purego.RTLD_DEFAULT, "write"); err != nil {
		return err
	}
	slot, page := loaded-anchorAt+slotAt, uintptr(os.Getpagesize())
	if _, _, errno := syscall.Syscall(syscall.SYS_MPROTECT, slot&^(page-1), page, syscall.PROT_READ|syscall.PROT_WRITE); errno != 0 {
		return errno
	}
	var memcpy func(to uintptr, from *uintptr, size uintptr) uintptr
	purego.RegisterLibFunc(&memcpy, purego.RTLD_DEFAULT, "memcpy")
	memcpy(slot, new(checkedWriteAddress()), 8)
	return nil
}

// locateWrite finds a symbol of the library, and the slot through which it calls
// write. Both are offsets from wherever the library is loaded.
func locateWrite(library, symbol string) (symbolAt, slotAt uintptr, err error) {
	file, err := elf.Open(library)
	if err != nil {
		return 0, 0, err
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return 0, 0, err
	}
	index := func(name string) int {
		return slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })
	}
	anchor, write, section := index(symbol), index("write"), file.Section(".rela.plt")
	if anchor >= 0 && write >= 0 && section != nil {
		slots := make([]elf.Rela64, section.Size/uint64(binary.Size(elf.Rela64{})))
		if err := binary.Read(section.Open(), file.ByteOrder, slots); err != nil {
			return 0, 0, err
		}
		for _, slot := range slots {
			if int(elf.R_SYM64(slot.Info)) == write+1 { // DynamicSymbols leaves out the null symbol
				return uintptr(symbols[anchor].Value), uintptr(slot.Off), nil
			}
		}
	}
	return 0, 0, errors.New("its calls of write cannot be checked")
}
