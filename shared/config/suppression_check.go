package config

import "errors"

// Validate applies the file's rules to a suppression that comes from elsewhere.
func (s Suppression) Validate() error {
	if bad := validateSuppressions([]Suppression{s}, nil); bad != nil {
		return errors.New(bad.text)
	}
	return nil
}
