package columnar

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
)

// maxChunkBytes bounds one column of one row group, which is read whole. It is
// well above groupBytes plus the largest event.
const maxChunkBytes = 64 << 20

// EachText visits the cells of a text column, with no nulls, of a file that
// Write wrote. A cell's bytes last only until visit returns.
func EachText(source *io.SectionReader, name string, visit func([]byte) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // as Arrow does on some damage
			err = fmt.Errorf("unreadable Parquet: %v", cause)
		}
	}()
	reader, err := file.NewParquetReader(source)
	if err != nil {
		return err
	}
	index := reader.MetaData().Schema.ColumnIndexByName(name)
	if index < 0 {
		return fmt.Errorf("there is no column %s", name)
	}
	for i := range reader.NumRowGroups() {
		if err := eachInGroup(reader.RowGroup(i), index, visit); err != nil {
			return err
		}
	}
	return nil
}

func eachInGroup(group *file.RowGroupReader, index int, visit func([]byte) error) error {
	chunk, err := group.MetaData().ColumnChunk(index)
	if err != nil {
		return err
	}
	if chunk.Compression() != codec || max(chunk.TotalCompressedSize(), chunk.TotalUncompressedSize()) > maxChunkBytes {
		return fmt.Errorf("a row group is not compressed with Snappy, or is past the limit of %d MiB a column", maxChunkBytes>>20)
	}
	column, err := group.Column(index)
	if err != nil {
		return err
	}
	texts, ok := column.(*file.ByteArrayColumnChunkReader)
	if !ok {
		return errors.New("a column that should be text is not")
	}
	// One cell at a time: a batch could repeat a dictionary's longest entry.
	cell, level := make([]parquet.ByteArray, 1), make([]int16, 1)
	for range group.NumRows() {
		if _, n, err := texts.ReadBatch(1, cell, level, nil); err != nil || n != 1 {
			return cmp.Or(err, texts.Err(), errors.New("a cell is missing"))
		}
		if err := visit(cell[0]); err != nil {
			return err
		}
	}
	return nil
}
