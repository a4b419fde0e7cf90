class role::web($sites: map) {
  include 'base', 'website'

  for $name, $settings in $sites {
    website::site { "$name.$domain":
      * => $settings,
    }
  }
}
