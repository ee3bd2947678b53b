package formats

// tmx reads a translation memory: each tu has a tuv for each language.
func (d *document) tmx(element) error {
	var fields []field
	return d.entries(func(unit element) error {
		fields = fields[:0]
		err := d.each(func(tuv element) error {
			return d.each(func(seg element) error {
				text, err := d.text(seg)
				fields = appendField(fields, field{label: tuv.attribute("lang"), isLanguage: true, text: text})
				return err
			}, "seg")
		}, "tuv")
		if err != nil {
			return err
		}
		return d.add(unit.line, fields)
	}, "tu")
}
