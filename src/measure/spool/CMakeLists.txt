layer(spool checkpoint_codec sealed_file spool USES link)
